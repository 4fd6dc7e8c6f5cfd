package cdp

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestPeek(t *testing.T) {
	for raw, want := range map[string]string{
		`{"id":7,"result":{}}`:                                   `7 "" "" true`,
		`{"id":-7,"error":{"code":1},"sessionId":"S"}`:           `-7 "" "S" true`,
		`{"method":"A.b","params":{},"sessionId":"S"}`:           `0 "A.b" "S" true`,
		`{"method":"A.b","params":{"id":1,"sessionId":"INNER"}}`: `0 "A.b" "" true`,
		`{"method":""}`:             `0 "" "" false`,
		`{"id":"7","result":{}}`:    `0 "" "" false`,
		`{"error":{"code":-32700}}`: `0 "" "" false`,
		``:                          `0 "" "" false`,
	} {
		m, ok := peek([]byte(raw))
		if got := fmt.Sprintf("%d %q %q %v", m.ID, m.Method, m.Session, ok); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

// A page chooses what is in a payload, and must not be able to choose whom it is delivered to.
func FuzzPeekIgnoresThePayload(f *testing.F) {
	for _, payload := range []string{`","sessionId":"X`, `,"sessionId":"X"}`, `\","sessionId":"X"}`, `{"a":1,"sessionId":"X"}`, `{"id":2,"method":"B.c"}`} {
		f.Add(int32(1), payload)
	}
	f.Fuzz(func(t *testing.T, id int32, payload string) {
		peek([]byte(payload)) // It must not panic.
		text, _ := json.Marshal(payload)
		bodies := []string{fmt.Sprintf(`{"a":%s}`, text), fmt.Sprintf(`{%s:1,"sessionId":%[1]s}`, text)}
		if json.Valid([]byte(payload)) {
			bodies = append(bodies, `{"value":`+payload+`}`)
		}
		for _, body := range bodies {
			for session, end := range map[string]string{"": `}`, "S": `,"sessionId":"S"}`} {
				reply := fmt.Appendf(nil, `{"id":%d,"result":%s%s`, id, body, end)
				if m, ok := peek(reply); !ok || m.ID != int(id) || m.Method != "" || m.Session != session {
					t.Errorf("%s: got %+v", reply, m)
				}
				event := []byte(`{"method":"A.b","params":` + body + end)
				if m, ok := peek(event); !ok || m.ID != 0 || m.Method != "A.b" || m.Session != session {
					t.Errorf("%s: got %+v", event, m)
				}
			}
		}
	})
}

func TestReadTakesAnyOrderOfKeysAndSaysWhatItCannotRead(t *testing.T) {
	for raw, want := range map[string]string{
		`{"sessionId":"S","result":{},"id":7}`:          `7  S <nil>`,
		`{ "params":{}, "method":"A.b" }`:               `0 A.b  <nil>`,
		`{"error":{"code":-32700,"message":"no JSON"}}`: `0   no JSON`,
		`{}`: `0   it has neither an id nor a method`,
	} {
		if m, err := Read([]byte(raw)); fmt.Sprintf("%d %s %s %v", m.ID, m.Method, m.Session, err) != want {
			t.Errorf("%s: got %+v, %v", raw, m, err)
		}
	}
}

func TestAMessageInAnotherSession(t *testing.T) {
	for _, raw := range []string{`{"id":1,"result":{},"sessionId":"A"}`, `{"sessionId":"A","id":1,"result":{}}`} {
		m, _ := Read([]byte(raw))
		again, _ := Read([]byte(raw))
		if none, other := string(m.In("").Raw), string(again.In("B").Raw); none != `{"id":1,"result":{}}` || other != `{"id":1,"result":{},"sessionId":"B"}` {
			t.Errorf("%s: got %s and %s", raw, none, other)
		}
	}
}
