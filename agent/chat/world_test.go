package chat

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
)

// TestMain turns into an MCP server when it is run as `PROGRAM serve VERSION`.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "serve" {
		serve(os.Args[2:])
		return
	}
	m.Run()
}

// serve has one tool, named after its arguments. It answers any call with the names of all so far.
func serve(args []string) {
	if log, err := os.OpenFile(os.Getenv("CHAT_LOG"), os.O_APPEND|os.O_WRONLY, 0); err == nil {
		fmt.Fprintln(log, "server", strings.Join(args, " "))
	}
	if slices.Contains(args, "--version") {
		return
	}
	var calls []string
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     any
			Method string
			Params struct{ Name string }
		}
		if requests.Decode(&request) != nil {
			return
		}
		result := map[string]any{}
		switch request.Method {
		case "tools/list":
			result["tools"] = []any{map[string]any{"name": "tool " + strings.Join(args, " ")}}
		case "tools/call":
			calls = append(calls, request.Params.Name)
			result["content"] = []any{map[string]any{"type": "text", "text": strings.Join(calls, " "), "endpoint": os.Getenv("TABWARDEN_ENDPOINT")}}
			result["isError"] = request.Params.Name == "failing"
		}
		if request.ID != nil {
			_ = json.NewEncoder(os.Stdout).Encode(map[string]any{"id": request.ID, "result": result})
		}
	}
}

// fakeNPM installs a server that calls itself what the file "release" says, or fails if there is no such file.
const fakeNPM = `#!/bin/sh
for package; do :; done
echo npm "$package" >>"$CHAT_LOG"
while [ -e "$CHAT_DIR/slow" ]; do sleep 0.01; done
release=$(cat "$CHAT_DIR/release") || { echo no network >&2; exit 1; }
root=$3/node_modules/@playwright/mcp
mkdir -p "$root"
echo '{"bin": {"playwright-mcp": "cli"}}' >"$root/package.json"
case $release in
broken) echo 'echo it is broken >&2; exit 1' ;;
*) echo 'exec "$CHAT_SERVER" serve '$release' "$@"' ;;
esac | { echo '#!/bin/sh'; cat; } >"$root/cli"
chmod 700 "$root/cli"
`

// world is a home with a fake npm and npx on PATH. Its agent is down until it is started.
type world struct {
	*testing.T
	dir     string
	updates chan api.Update
	watches chan api.Watch
	mux     api.Mux
}

func newWorld(t *testing.T) *world {
	dir, err := os.MkdirTemp("", "chat") // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w := &world{T: t, dir: dir, updates: make(chan api.Update), watches: make(chan api.Watch, 100)}
	program, _ := os.Executable()
	for name, value := range map[string]string{"CHAT_DIR": dir, "CHAT_LOG": w.path("log"), "CHAT_SERVER": program, "PATH": dir + ":/usr/bin:/bin", "CLAUDE_CODE_SESSION_ID": "", "CLAUDE_PROJECT_DIR": "", "GORACE": "atexit_sleep_ms=0"} {
		t.Setenv(name, value)
	}
	w.write("log", "")
	w.write("npm", fakeNPM)
	w.write("npx", "#!/bin/sh\nexec \"$CHAT_SERVER\" serve npx \"$@\"\n")
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.dir, name) }

func (w *world) write(name, text string) {
	if err := os.WriteFile(w.path(name), []byte(text), 0o700); err != nil {
		w.Fatal(err)
	}
}

// ran requires what has been run since the last look.
func (w *world) ran(want ...string) {
	w.Helper()
	log, _ := os.ReadFile(w.path("log"))
	if got := strings.ReplaceAll(strings.TrimSpace(string(log)), "\n", ", "); got != strings.Join(want, ", ") {
		w.Errorf("ran %q, want %q", got, want)
	}
	w.write("log", "")
}

func (w *world) Status(context.Context) (model.Status, error) { return model.Status{}, nil }

func (w *world) Watch(ctx context.Context, watch api.Watch) iter.Seq2[api.Update, error] {
	return func(yield func(api.Update, error) bool) {
		w.watches <- watch
		for update := running(1); yield(update, nil); {
			select {
			case update = <-w.updates:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (w *world) startAgent() (stop func()) {
	listener, err := api.Listen(w.path("socket"))
	if err != nil {
		w.Fatal(err)
	}
	ctx, cancel := context.WithCancel(w.Context())
	var serving sync.WaitGroup
	serving.Go(func() { _ = api.Serve(ctx, listener, &w.mux, w) })
	w.Cleanup(serving.Wait)
	return func() { cancel(); serving.Wait() }
}

// client is the MCP client of one chat.
type client struct {
	*testing.T
	to      io.Writer
	from    *bufio.Reader
	end     func() (code int, warnings string)
	warning chan error
}

func (w *world) settings() Chat {
	return Chat{
		Home: config.Home(w.dir), Agent: api.Client(w.path("socket")), Session: "shop", Idle: time.Hour,
		Endpoint: func(session string) (string, string, error) { return "ws://" + session, "SECRET", nil },
	}
}

func (w *world) chat(command ...string) *client {
	chat := w.settings()
	chat.Command = command
	return w.run(chat)
}

func (w *world) run(chat Chat) *client {
	stdin, to := io.Pipe()
	from, stdout := io.Pipe()
	c := &client{T: w.T, to: to, from: bufio.NewReader(from), warning: make(chan error, 100)}
	chat.Warn = func(err error) {
		if !strings.HasPrefix(err.Error(), "this chat is session") {
			c.warning <- err
		}
	}
	ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
	ended := make(chan int)
	go func() {
		code, _ := chat.Run(ctx, stdin, stdout, io.Discard)
		_, _ = stdin.Close(), stdout.Close()
		ended <- code
	}()
	c.end = sync.OnceValues(func() (code int, warnings string) {
		defer cancel()
		_ = to.Close()
		code = <-ended
		for len(c.warning) > 0 {
			warnings += (<-c.warning).Error() + "\n"
		}
		return code, warnings
	})
	w.Cleanup(func() { c.end() })
	return c
}

// ask returns the reply as it came, or "" if the chat has ended.
func (c *client) ask(method, params string) string {
	fmt.Fprintf(c.to, `{"id":1,"method":%q,"params":%s}`+"\n", method, params)
	reply, _ := c.from.ReadString('\n')
	return reply
}

func (c *client) lists(tool string) *client {
	c.Helper()
	c.ask("initialize", "{}")
	contains(c.T, c.ask("tools/list", "{}"), `"tool `+tool+`"`, `"ask_person"`, `"show_tab"`)
	return c
}

func (c *client) calls(tool, arguments string) string {
	return c.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened")
		}
	}
}
