package mcp

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/home/config"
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
		s.server().answers("initialize", welcome)
		s.server().hears(initialized)
		s.server().answers("tools/list", tools)
		if changed {
			s.client.hears("notifications/tools/list_changed")
		}
		s.server().answers("tools/call", clicked)
		s.client.hears(`"id":3`, clicked)

		// What a page has added to the list is not for other chats.
		s.client.says(listTools)
		s.server().answers("tools/list", `"result":{"tools":[{"name":"of_a_page"}]}`)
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
		first.server().answers(c.method, c.outcome)
		first.client.hears(`"id":5`)
		next := play(t, memory, guard{})
		if next.client.says(request); !c.lasts {
			next.server().answers(c.method, c.outcome)
		}
		if next.client.hears(`"id":5`); next.stop() == c.lasts {
			t.Errorf("%s with %s: remembered is not %v", c.method, c.outcome, c.lasts)
		}
	}
}

func TestAnotherClientOrEditionAsksTheServer(t *testing.T) {
	for _, other := range []string{strings.Replace(initialize, "2025-11-25", "2024-11-05", 1), strings.Replace(initialize, "elicitation", "sampling", 1)} {
		s := play(t, remembering(t), guard{})
		s.client.says(other)
		s.server().hears(other)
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

func TestKnownServerHasItsHandshakeAnsweredAtOnce(t *testing.T) {
	memory := newMemory(t)
	memory.Known = Info{"Slow", "1"}
	s := play(t, memory, guard{})
	s.client.says(`{"id":0,"method":"server/discover","params":{` + modern + `}}`)
	s.client.hears("-32601")
	s.client.says(strings.Replace(initialize, "2025-11-25", "2025-03-26", 1))
	s.client.hears(`"protocolVersion":"2025-03-26"`, `"name":"Slow"`, `"tools":{"listChanged":true}`, "Ours.")
	s.client.says(listTools)
	s.server().answers("server/discover", noMethod)
	s.server().answers("initialize", welcome)
	s.server().answers("tools/list", someTools)
	s.client.hears(`"id":2`, `"click"`)
}

func TestRememberedListKeepsToItsLifetime(t *testing.T) {
	request := parse([]byte(listTools))
	for _, c := range []struct {
		ttl, age time.Duration
		fresh    bool
	}{{0, 0, false}, {time.Hour, 2 * time.Hour, false}, {time.Hour, 50 * time.Minute, true}} {
		memory := newMemory(t)
		err := memory.learn("list", request, replyTo(request, object{}.with("ttlMs", c.ttl.Milliseconds())))
		stored := memory.read()
		stored.Times["list"] = time.Now().Add(-c.age)
		if err := errors.Join(err, config.WriteJSON(memory.Path, stored)); err != nil {
			t.Fatal(err)
		}
		if reply, fresh := memory.recall("list", request); fresh != c.fresh || fresh && *reply.Result.TTL > (c.ttl-c.age).Milliseconds() {
			t.Errorf("%+v: fresh is %t, with %s", c, fresh, reply.raw)
		}
	}
}

func TestSubscriptionStartsNoServerAndCarriesTheChange(t *testing.T) {
	const (
		discover = `{"id":1,"method":"server/discover","params":{` + modern + `}}`
		list     = `{"id":2,"method":"tools/list","params":{` + modern + `}}`
		listen   = `{"id":"s","method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true,"promptsListChanged":true},` + modern + `}}`
		offers   = `"result":{"capabilities":{"tools":{}}}`
		tagged   = `"io.modelcontextprotocol/subscriptionId":"s"`
	)
	memory := newMemory(t)
	first := play(t, memory, guard{})
	first.client.says(discover)
	first.server().answers("server/discover", offers)
	first.client.hears(`"id":1`)
	first.client.says(list)
	first.server().answers("tools/list", someTools)
	first.client.hears(`"id":2`)

	s := play(t, memory, guard{})
	for _, line := range []string{discover, listen, strings.Replace(listen, `"s"`, `"gone"`, 1), list} {
		s.client.says(line)
	}
	s.client.hears(`"id":1`)
	s.client.hears(acknowledged, tagged, `"notifications":{"toolsListChanged":true}`)
	s.client.hears(acknowledged)
	s.client.hears(`"id":2`)
	if len(s.servers) > 0 {
		t.Fatal("the server ran")
	}
	s.client.says(`{"method":"notifications/cancelled","params":{"requestId":"gone"}}`)
	s.client.says(click)
	s.server().answers("server/discover", offers)
	s.server().hears(listen)
	s.server().says(`{"method":"` + acknowledged + `"}`)
	s.server().answers("tools/list", `"result":{"tools":[]}`)
	s.client.hears("tools/list_changed", tagged)
	s.server().says(`{"id":"s","result":{}}`)
	s.server().answers("tools/call", clicked)
	s.client.hears(clicked)
}

func TestServerThatCannotStartIsForgotten(t *testing.T) {
	memory := remembering(t)
	s := play(t, memory, guard{}).reopen()
	s.client.says(click)
	s.server().hears("initialize")
	s.exit <- 1
	s.client.hears(`"id":3`, "ended with code 1")
	await(t, s.ended)
	await(t, play(t, memory, guard{}).servers)
}
