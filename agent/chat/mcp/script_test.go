package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// end is the client or the server, played by the test.
type end struct {
	t     *testing.T
	to    io.Writer
	lines chan string
}

func (e *end) listen(from io.Reader) {
	defer close(e.lines)
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		e.lines <- strings.TrimSuffix(line, "\n")
	}
}

func (e *end) says(line string) { _, _ = io.WriteString(e.to, line+"\n") }

// hears returns the next line, which must hold all the parts.
func (e *end) hears(parts ...string) string {
	e.t.Helper()
	line := await(e.t, e.lines)
	for _, part := range parts {
		if !strings.Contains(line, part) {
			e.t.Fatalf("no %s in %.500s", part, line)
		}
	}
	return line
}

// answers replies to the next request, which must be for this method.
func (e *end) answers(method, outcome string) {
	e.t.Helper()
	e.says(`{"jsonrpc":"2.0","id":` + string(parse([]byte(e.hears(`"method":"`+method+`"`))).ID) + `,` + outcome + `}`)
}

func await[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(20 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

// script is a running relay and its client.
type script struct {
	client  *end
	relay   *Relay
	hangUp  func() error
	servers chan *end // each, as it starts
	latest  *end
	exit    chan int // to the server
	ended   chan int // from the relay
}

// server is the one that runs.
func (s *script) server() *end {
	if s.latest == nil {
		s.latest = await(s.client.t, s.servers)
	}
	return s.latest
}

// guard answers the tool "greet" itself.
type guard struct {
	admit   func(ctx context.Context, call Call, server Control) Plan
	holds   func(ctx context.Context, server Control) bool
	folders chan string
}

func (g guard) Admit(ctx context.Context, call Call, server Control) (plan Plan) {
	if g.admit != nil {
		plan = g.admit(ctx, call, server)
	}
	if call.Name == "greet" {
		plan.Answer = func(context.Context) (string, error) { return "hello " + string(call.Arguments), nil }
	}
	return plan
}

func (g guard) Holds(ctx context.Context, server Control) bool {
	return g.holds != nil && g.holds(ctx, server)
}
func (g guard) UseFolder(folder string) { g.folders <- folder }

func newMemory(t *testing.T) Memory {
	return Memory{Path: filepath.Join(t.TempDir(), "answers", "server.json"), Edition: "1"}
}

func play(t *testing.T, memory Memory, g guard) *script {
	in, toRelay := io.Pipe()
	fromRelay, out := io.Pipe()
	s := &script{
		client: &end{t, toRelay, make(chan string, 100)},
		hangUp: toRelay.Close, servers: make(chan *end, 10), exit: make(chan int, 1), ended: make(chan int, 1),
	}
	parameters := func(tool string) map[string]json.RawMessage {
		return map[string]map[string]json.RawMessage{"type": {"tab": json.RawMessage(`{}`)}}[tool]
	}
	s.relay = &Relay{
		Memory: memory, Idle: time.Hour, Warn: func(err error) { t.Error(err) },
		Voice: Voice{Instructions: "Ours.", Tools: []Tool{{Name: "greet", InputSchema: json.RawMessage(`{}`)}}, Parameters: parameters, Guard: g},
		Server: func(ctx context.Context, stdin *os.File, stdout io.Writer) (int, error) {
			server, deaf := &end{t, stdout, make(chan string, 100)}, make(chan struct{})
			s.servers <- server
			go func() { server.listen(stdin); close(deaf) }()
			select {
			case code := <-s.exit:
				return code, nil
			case <-deaf:
			case <-ctx.Done():
			}
			return 0, nil
		},
	}
	go s.client.listen(fromRelay)
	go func() {
		defer out.Close()
		code, err := s.relay.Run(t.Context(), in, out)
		if err != nil {
			t.Error(err)
		}
		s.ended <- code
		close(s.ended)
	}()
	t.Cleanup(func() { _ = s.hangUp(); await(t, s.ended) })
	return s
}

// stop ends the chat, and says whether a server ever ran.
func (s *script) stop() (ran bool) {
	_ = s.hangUp()
	await(s.client.t, s.ended)
	return s.latest != nil || len(s.servers) > 0
}

const (
	initialize  = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":{"name":"a"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listTools   = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	click       = `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"click"}}`

	modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

	welcome   = `"result":{"protocolVersion":"2025-11-25","capabilities":{"logging":{}},"instructions":"Theirs."}`
	someTools = `"result":{"tools":[{"name":"click","x-own":1.50}]}`
	clicked   = `"result":{"content":[{"type":"text","text":"clicked"}],"_meta":{"n":12345678901234567890}}`
	noMethod  = `"error":{"code":-32601,"message":"no such method"}`
)

// open plays a chat's opening with a running server.
func (s *script) open() *script {
	s.client.t.Helper()
	s.client.says(initialize)
	s.server().answers("initialize", welcome)
	s.client.hears(`"id":1`)
	s.client.says(initialized)
	s.server().hears(initialized)
	s.client.says(listTools)
	s.server().answers("tools/list", someTools)
	s.client.hears(`"id":2`)
	return s
}

// reopen plays it with no part for the server.
func (s *script) reopen() *script {
	s.client.t.Helper()
	s.client.says(strings.Replace(initialize, `"name":"a"`, `"name":"b"`, 1))
	s.client.hears(`"id":1`, `Theirs.\n\nOurs.`)
	s.client.says(initialized)
	s.client.says(listTools)
	s.client.hears(`"id":2`, `"click"`, `"greet"`)
	return s
}

func remembering(t *testing.T) Memory {
	memory := newMemory(t)
	play(t, memory, guard{}).open().stop()
	return memory
}
