package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestWhatIsNotOursPassesUnchanged(t *testing.T) {
	s := play(t, newMemory(t), guard{}).open()
	for _, line := range []string{
		`{ "jsonrpc": "2.0", "id": "\u00e9", "method": "resources/read", "params": {"uri": "<a>", "n": 1.0e2} }`,
		`{"id":3,"method":"tools/call","params":{"name":"click","_meta":{"progressToken":1}},"more":true}`,
		`{"method":"notifications/progress","params":{"progressToken":1}}`,
		`{"method":"notifications/cancelled","params":{"requestId":99}}`,
		`{"id":"\u00e9","result":{"z":1,"a":2}}`,
		`{"id":3,"result":{"content":[{"type":"image","data":"` + strings.Repeat("A", 3<<20) + `"}]}}`,
		`{"id":4,"method":"ping"}`, `{"id":4,"error":{"code":1}}`, `[{"id":5,"method":"ping"}]`, `{"method":7}`, `null`, "not JSON \xff", ``,
	} {
		for _, way := range [][2]*end{{s.client, s.server}, {s.server, s.client}} {
			if way[0].says(line); way[1].hears() != line {
				t.Errorf("changed: %.100s", line)
			}
		}
	}
}

func TestVoiceIsAddedToTheOpening(t *testing.T) {
	s := play(t, Memory{}, guard{})
	s.client.says(initialize)
	s.server.answers("initialize", welcome)
	s.client.hears(`"instructions":"Theirs.\n\nOurs."`, `"logging":{}`, `"tools":{"listChanged":true}`)

	s.client.says(listTools)
	s.server.answers("tools/list", `"result":{"tools":[{"name":"greet","theirs":1},{"name":"click","x-own":1.50}],"nextCursor":"2"}`)
	s.client.hears(`"nextCursor":"2"`, `"tools":[{"name":"click","x-own":1.50},{"name":"greet","description"`)
	s.client.says(`{"id":3,"method":"tools/list","params":{"cursor":"2"}}`)
	s.server.answers("tools/list", `"result":{"tools":[]}`)
	s.client.hears(`"tools":[]`)

	s.client.says(listTools)
	s.server.answers("tools/list", noMethod)
	s.client.hears(`"result":{"tools":[{"name":"greet"`)
}

func TestStatelessProtocolGetsTheVoiceToo(t *testing.T) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	s := play(t, Memory{}, guard{before: func(_ context.Context, _ Call, use func(Call) error) error { return use(Call{Name: "first"}) }})
	s.client.says(`{"id":1,"method":"server/discover","params":{` + meta + `}}`)
	s.server.answers("server/discover", `"result":{"resultType":"complete"}`)
	s.client.hears(`"instructions":"Ours."`)
	s.client.says(`{"id":2,"method":"tools/call","params":{"name":"greet",` + meta + `}}`)
	s.client.hears(`"resultType":"complete"`, "hello")
	s.client.says(`{"id":3,"method":"tools/call","params":{"name":"click",` + meta + `}}`)
	s.server.hears(`"first"`, meta)
}

func TestRemarkJoinsAFinishedResult(t *testing.T) {
	s := play(t, Memory{}, guard{after: func(call Call, failed bool) string {
		return call.Name + map[bool]string{false: " worked", true: " failed"}[failed]
	}})
	for outcome, want := range map[string]string{
		clicked:                                  `{"_meta":{"n":12345678901234567890},"content":[{"type":"text","text":"clicked"},{"text":"click worked","type":"text"}]}`,
		`"result":{"content":[],"isError":true}`: `"content":[{"text":"click failed","type":"text"}]`,
		`"error":{"code":5,"message":"no"}`:      `{"code":5,"message":"no\n\nclick failed"}`,
		`"result":{"task":{"taskId":"1"}}`:       `"result":{"task":{"taskId":"1"}}}`,
	} {
		s.client.says(click)
		s.server.answers("tools/call", outcome)
		s.client.hears(want)
	}
	s.client.says(`{"id":4,"method":"tools/call","params":{"name":"greet","arguments":1}}`)
	s.client.hears("hello 1", "greet worked")
}

func TestGuardRefusesOrGoesFirst(t *testing.T) {
	s := play(t, Memory{}, guard{before: func(_ context.Context, call Call, use func(Call) error) error {
		if call.Name != "click" {
			return errors.New("not that")
		}
		return use(Call{Name: "first", Arguments: json.RawMessage(`{"a":1}`)})
	}})
	s.client.says(`{"id":9,"method":"tools/call","params":{"name":"type"}}`)
	s.client.hears(`"id":9`, `"isError":true`, "not that")

	s.client.says(click)
	first := parse([]byte(s.server.hears(`"name":"first"`, `{"a":1}`)))
	s.server.says(`{"id":0,"method":"roots/list"}`) // Its answer must get past the call that waits.
	s.client.answers("roots/list", `"result":{"roots":[]}`)
	s.server.hears(`"roots":[]`)
	s.server.says(`{"id":` + string(first.ID) + `,` + clicked + `}`)
	s.server.hears(click)
	s.server.says(`{"id":3,` + clicked + `}`)
	s.client.hears(`"id":3`)

	s.client.says(click)
	s.server.answers("tools/call", `"result":{"content":[{"type":"text","text":"too many tabs"}],"isError":true}`)
	s.client.hears(`"id":3`, `"isError":true`, "too many tabs")
}

func TestCancelledCallIsNotMadeOrRemarkedOn(t *testing.T) {
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":3}}`
	hold := make(chan bool, 2)
	s := play(t, Memory{}, guard{
		before: func(ctx context.Context, _ Call, _ func(Call) error) error {
			if <-hold {
				<-ctx.Done()
			}
			return nil
		},
		after: func(Call, bool) string { t.Error("a notice went to a result that nobody reads"); return "" },
	})
	hold <- true
	s.client.says(click)
	s.client.says(cancel)
	s.server.hears(cancel)

	hold <- false
	s.client.says(click)
	s.server.hears(click)
	s.client.says(cancel)
	s.server.hears(cancel)
	s.server.says(`{"id":3,` + clicked + `}`)
	s.client.hears(clicked)
}

func TestWaitingToolReportsProgressAndCanBeCancelled(t *testing.T) {
	stopped := make(chan bool, 2)
	s := play(t, remembering(t), guard{}, Tool{Name: "wait", Waiting: "Still here", Run: func(ctx context.Context, _ json.RawMessage) (string, error) {
		<-ctx.Done()
		stopped <- true
		return "", ctx.Err()
	}})
	const wait = `{"id":"w","method":"tools/call","params":{"name":"wait","_meta":{"progressToken":"p"}}}`
	s.client.says(wait)
	s.client.hears("notifications/progress", `"progressToken":"p"`, `"progress":1`, "Still here")
	s.client.says(`{"id":4,"method":"tools/call","params":{"name":"greet"}}`)
	s.client.hears(`"id":4`)
	s.client.says(`{"method":"notifications/cancelled","params":{"requestId":"\u0077"}}`)
	await(t, stopped)

	s.client.says(wait)
	s.client.hears("notifications/progress")
	if s.stop() {
		t.Error("our own tools started the server")
	}
	await(t, stopped)
	for line := range s.client.lines {
		if !strings.Contains(line, "notifications/progress") {
			t.Errorf("a cancelled call got %s", line)
		}
	}
}

func TestFailedServerIsReportedToItsCall(t *testing.T) {
	s := play(t, newMemory(t), guard{}).open()
	s.client.says(click)
	s.server.hears(click)
	s.exit <- 7
	s.client.hears(`"id":3`, `"isError":true`, "ended with code 7")
	if code := await(t, s.ended); code != 7 || len(s.relay.Memory.read()) != 2 {
		t.Errorf("got code %d, and remembered %v", code, s.relay.Memory.read())
	}
}
