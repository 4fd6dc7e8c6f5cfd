package mcp

import (
	"context"
	"fmt"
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
		for _, way := range [][2]*end{{s.client, s.server()}, {s.server(), s.client}} {
			if way[0].says(line); way[1].hears() != line {
				t.Errorf("changed: %.100s", line)
			}
		}
	}
}

func TestVoiceIsAddedToTheOpening(t *testing.T) {
	s := play(t, newMemory(t), guard{})
	s.client.says(initialize)
	s.server().answers("initialize", welcome)
	s.client.hears(`"instructions":"Theirs.\n\nOurs."`, `"logging":{}`, `"tools":{"listChanged":true}`)

	s.client.says(listTools)
	s.server().answers("tools/list", `"result":{"tools":[{"name":"greet","theirs":1},{"name":"click","x-own":1.50}],"nextCursor":"2"}`)
	s.client.hears(`"nextCursor":"2"`, `"tools":[{"name":"click","x-own":1.50},{"name":"greet","description"`)
	s.client.says(`{"id":3,"method":"tools/list","params":{"cursor":"2"}}`)
	s.server().answers("tools/list", `"result":{"tools":[]}`)
	s.client.hears(`"tools":[]`)

	s.client.says(listTools)
	s.server().answers("tools/list", `"result":{"tools":[{"name":"type","inputSchema":{"properties":{"text":{}},"required":["text"]}}]}`)
	s.client.hears(`"inputSchema":{"properties":{"tab":{},"text":{}},"required":["text"]}`)

	s.client.says(listTools)
	s.server().answers("tools/list", noMethod)
	s.client.hears(`"result":{"tools":[{"name":"greet"`)
}

func TestStatelessProtocolGetsTheVoiceToo(t *testing.T) {
	s := play(t, newMemory(t), guard{})
	s.client.says(`{"id":1,"method":"server/discover","params":{` + modern + `}}`)
	s.server().answers("server/discover", `"result":{"resultType":"complete"}`)
	s.client.hears(`"instructions":"Ours."`)
	s.client.says(`{"id":2,"method":"tools/call","params":{"name":"greet",` + modern + `}}`)
	s.client.hears(`"resultType":"complete"`, "hello")
}

func TestRemarkJoinsAFinishedResult(t *testing.T) {
	s := play(t, newMemory(t), guard{admit: func(_ context.Context, call Call, _ Control) Plan {
		return Plan{Remark: func(result Result) string {
			return fmt.Sprintf("%s %t%s", call.Name, result.Failed, []byte(result.Report))
		}}
	}})
	for outcome, want := range map[string]string{
		clicked:                                  `{"_meta":{"n":12345678901234567890},"content":[{"type":"text","text":"clicked"},{"text":"click false","type":"text"}]}`,
		`"result":{"content":[],"isError":true}`: `"content":[{"text":"click true","type":"text"}]`,
		`"result":{"content":[],"_meta":{"tabwarden/tabs":7}}`: `"result":{"content":[{"text":"click false7","type":"text"}]}`,
		`"error":{"code":5,"message":"no"}`:                    `{"code":5,"message":"no\n\nclick true"}`,
		`"result":{"resultType":"input_required"}`:             `"result":{"resultType":"input_required"}}`,
	} {
		s.client.says(click)
		s.server().answers("tools/call", outcome)
		s.client.hears(want)
	}
	s.client.says(`{"id":4,"method":"tools/call","params":{"name":"greet","arguments":1}}`)
	s.client.hears("hello 1", "greet false")
}

func TestGuardSeesTheCallAndMayChangeItsArguments(t *testing.T) {
	s := play(t, remembering(t), guard{admit: func(_ context.Context, call Call, server Control) Plan {
		extended, err := server.Start()
		return Plan{Arguments: encode(fmt.Sprint(extended, err, " ", call.UseID, " ", call.Resent))}
	}}).reopen()
	s.client.says(`{"id":3,"method":"tools/call","params":{"name":"click","requestState":"a","_meta":{"claudecode/toolUseId":"use"}}}`)
	s.server().says(`{"method":"tabwarden/tabs"}`)
	s.server().says(`{"id":0,"method":"roots/list"}`) // Its answer must get past the call that waits.
	s.server().answers("initialize", welcome)
	s.server().hears(initialized)
	list := parse([]byte(s.server().hears("tools/list")))
	s.client.answers("roots/list", `"result":{"roots":[]}`)
	s.server().hears(`"roots":[]`)
	s.server().says(`{"id":` + string(list.ID) + `,` + someTools + `}`)
	s.server().hears(`"arguments":"true <nil> use true"`, `"requestState":"a"`)
}

func TestBatchWithAToolCallIsRefused(t *testing.T) {
	s := play(t, remembering(t), guard{})
	s.client.says(`[` + listTools + `,` + click + `]`)
	s.client.hears(`[{"error":{"code":-32600`, "send each by itself", `"id":2`, `"id":3`)
	if s.stop() {
		t.Error("the server ran")
	}
}

func TestFirstRootIsKnownBeforeACall(t *testing.T) {
	folders := make(chan string, 2)
	s := play(t, newMemory(t), guard{folders: folders, admit: func(context.Context, Call, Control) Plan {
		return Plan{Remark: func(Result) string { return "in " + <-folders }}
	}})
	s.client.says(strings.Replace(initialize, "elicitation", "roots", 1))
	s.server().answers("initialize", welcome)
	s.client.hears(`"id":1`)
	for cause, folder := range [][2]string{{initialized, "My%20App"}, {`{"method":"notifications/roots/list_changed"}`, "other"}} {
		s.client.says(folder[0])
		s.client.says(`{"id":4,"method":"tools/call","params":{"name":"greet"}}`)
		s.client.answers("roots/list", `"result":{"roots":[{"uri":"https://a.example/"},{"uri":"file:///`+folder[1]+`"}]}`)
		s.client.hears("in /" + []string{"My App", "other"}[cause])
	}
}

func TestCancelledCallIsNotMadeOrRemarkedOn(t *testing.T) {
	const cancel = `{"method":"notifications/cancelled","params":{"requestId":3}}`
	hold := make(chan bool)
	s := play(t, newMemory(t), guard{admit: func(ctx context.Context, _ Call, _ Control) Plan {
		if <-hold {
			<-ctx.Done()
		}
		return Plan{Remark: func(Result) string { return "a notice that nobody reads" }}
	}}).open()
	s.client.says(click)
	hold <- true
	s.client.says(cancel)
	s.server().hears(cancel)

	s.client.says(click)
	hold <- false
	s.server().hears(click)
	s.client.says(cancel)
	s.server().hears(cancel)
	s.server().says(`{"id":3,` + clicked + `}`)
	s.client.hears(clicked)
}

func TestWaitingToolReportsProgressAndCanBeCancelled(t *testing.T) {
	stopped := make(chan bool, 2)
	s := play(t, remembering(t), guard{admit: func(_ context.Context, call Call, _ Control) Plan {
		if call.Name != "wait" {
			return Plan{}
		}
		return Plan{Waiting: "Still here", Answer: func(ctx context.Context) (string, error) {
			<-ctx.Done()
			stopped <- true
			return "", ctx.Err()
		}}
	}})
	const wait = `{"id":"w","method":"tools/call","params":{"name":"wait","_meta":{"progressToken":"p"}}}`
	s.client.says(wait)
	s.client.hears("notifications/progress", `"progressToken":"p"`, `"progress":1`, "Still here")
	s.client.says(`{"id":4,"method":"tools/call","params":{"name":"greet"}}`)
	s.client.hears(`"id":4`)
	s.client.says(`{"method":"notifications/cancelled","params":{"requestId":"\u0077"}}`)
	await(t, stopped)

	s.client.says(strings.Replace(wait, `"w"`, `"x"`, 1)) // MCP lets no id be used twice, and the first call may still be ending.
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

func TestIdleServerIsEndedUnlessItHoldsSomething(t *testing.T) {
	holds := make(chan bool)
	s := play(t, newMemory(t), guard{holds: func(context.Context, Control) bool { return <-holds }}).open()
	s.client.says(click)
	s.server().hears(click)
	s.relay.idle.Reset(0) // A call is under way, so the guard is not even asked.
	s.client.says(`{"id":4,"method":"ping"}`)
	s.server().answers("ping", `"result":{}`)
	s.client.hears(`"id":4`)
	s.server().says(`{"id":3,` + clicked + `}`)
	s.client.hears(clicked)

	s.relay.idle.Reset(0)
	holds <- true
	s.client.says(click)
	s.server().answers("tools/call", clicked)
	s.client.hears(clicked)

	s.relay.idle.Reset(0)
	holds <- false
	if _, open := <-s.server().lines; open {
		t.Fatal("the server was not ended")
	}
	s.latest = nil
	s.client.says(click)
	s.server().answers("initialize", welcome)
	s.server().hears(initialized)
	s.server().answers("tools/list", someTools)
	s.server().answers("tools/call", clicked)
	s.client.hears(`"id":3`, clicked)
}

func TestFailedServerIsReportedToItsCall(t *testing.T) {
	s := play(t, newMemory(t), guard{}).open()
	s.client.says(click)
	s.server().hears(click)
	s.exit <- 7
	s.client.hears(`"id":3`, `"isError":true`, "ended with code 7")
	if code := await(t, s.ended); code != 7 || len(s.relay.Memory.read().Replies) != 2 {
		t.Errorf("got code %d, and remembered %v", code, s.relay.Memory.read())
	}
}
