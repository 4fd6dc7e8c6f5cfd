package mcp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestLaterChatOpensWithNoServer(t *testing.T) {
	s := play(t, remembering(t), guard{}).reopen()
	s.client.says(`{"id":7,"method":"ping"}`)
	s.client.hears(`"id":7`, `"result":{}`)
	if s.stop() {
		t.Error("the server ran")
	}
}

func TestFirstCallStartsTheServerAndAnnouncesAChange(t *testing.T) {
	for tools, changed := range map[string]bool{
		`"result":{"tools":[{"x-own":1.5, "name":"click"}]}`:   false,
		`"result":{"tools":[{"name":"click"},{"name":"tap"}]}`: true,
	} {
		memory := remembering(t)
		s := play(t, memory, guard{}).reopen()
		s.client.says(click)
		s.server.answers("initialize", welcome)
		s.server.hears(initialized)
		s.server.answers("tools/list", tools)
		if changed {
			s.client.hears("notifications/tools/list_changed")
		}
		s.server.answers("tools/call", clicked)
		s.client.hears(`"id":3`, clicked)

		// What a page has added to the list is not for other chats.
		s.client.says(listTools)
		s.server.answers("tools/list", `"result":{"tools":[{"name":"of_a_page"}]}`)
		s.client.hears("of_a_page")

		next := play(t, memory, guard{}).reopen()
		next.client.says(listTools)
		if list := next.client.hears(); strings.Contains(list, "tap") != changed || strings.Contains(list, "of_a_page") {
			t.Errorf("the next chat got %s", list)
		}
	}
}

func TestOnlyLastingAnswersAreRemembered(t *testing.T) {
	for _, c := range []struct {
		method, outcome string
		lasts           bool
	}{
		{"server/discover", `"error":{"code":-32600,"message":"initialize first"}`, true},
		{"prompts/list", noMethod, true},
		{"logging/setLevel", `"result":{}`, true},
		{"resources/list", `"result":{"resources":[]}`, false},
		{"tools/list", `"error":{"code":-32603,"message":"busy"}`, false},
		{"initialize", `"error":{"code":-32603,"message":"busy"}`, false},
		{"resources/read", noMethod, false},
	} {
		memory, request := remembering(t), `{"id":5,"method":"`+c.method+`"}`
		first := play(t, memory, guard{})
		first.client.says(request)
		first.server.answers(c.method, c.outcome)
		first.client.hears(`"id":5`)
		next := play(t, memory, guard{})
		if next.client.says(request); !c.lasts {
			next.server.answers(c.method, c.outcome)
		}
		if next.client.hears(`"id":5`); next.stop() == c.lasts {
			t.Errorf("%s with %s: remembered is not %v", c.method, c.outcome, c.lasts)
		}
	}
}

func TestAnotherClientOrEditionAsksTheServer(t *testing.T) {
	for _, other := range []string{strings.Replace(initialize, "2025-11-25", "2024-11-05", 1), strings.Replace(initialize, "roots", "sampling", 1)} {
		s := play(t, remembering(t), guard{})
		s.client.says(other)
		s.server.hears(other)
	}
	memory := remembering(t)
	memory.Edition = "2"
	play(t, memory, guard{}).open()
	for _, damaged := range []string{`{"version":1,"edi`, `{"version":2}`} {
		if err := os.WriteFile(memory.Path, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		play(t, memory, guard{}).open()
		play(t, memory, guard{}).reopen()
	}
}

func TestOldestMemoriesAreDropped(t *testing.T) {
	memory := Memory{Path: filepath.Join(t.TempDir(), "new")}
	for age := 1; age <= maxMemories; age++ {
		old := fmt.Sprint(memory.Path, age)
		if os.WriteFile(old, nil, 0o600) != nil || os.Chtimes(old, time.Time{}, time.Now().AddDate(0, 0, -age)) != nil {
			t.Fatal("cannot write", old)
		}
	}
	play(t, memory, guard{}).open()
	kept, _ := filepath.Glob(memory.Path + "*")
	if _, err := os.Stat(fmt.Sprint(memory.Path, maxMemories)); err == nil || len(kept) != maxMemories {
		t.Errorf("kept %d, and of the oldest: %v", len(kept), err)
	}
	play(t, memory, guard{}).reopen()
}

func TestServerThatCannotStartIsForgotten(t *testing.T) {
	memory := remembering(t)
	s := play(t, memory, guard{}).reopen()
	s.client.says(click)
	s.server.hears("initialize")
	s.exit <- 1
	s.client.hears(`"id":3`, "ended with code 1")
	await(t, s.ended)
	await(t, play(t, memory, guard{}).started)
}
