package chat

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
)

func shell(script string) server {
	return server{command: []string{"sh", "-c", script}, endpoint: "ws://gateway?token=SECRET", token: "SECRET"}
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		script, stdout, stderr string
		code                   int
	}{
		{`echo "$PLAYWRIGHT_MCP_CDP_ENDPOINT"`, "ws://gateway?token=hidden\n", "", 0},
		{`printf 'at {endpoint}' >&2; exit 3`, "", "at ws://gateway?token=hidden", 3},
		{`echo '{endpoint}' | tr A-Z a-z`, "ws://gateway?token=secret\n", "", 0},
		{`[ {port} -gt 0 ] && echo "$TABWARDEN_ENDPOINT"`, "ws://gateway?token=hidden\n", "", 0},
		{`kill -9 $$`, "", "", 137},
	} {
		var stdout, stderr strings.Builder
		code, err := shell(c.script).run(t.Context(), os.Stdin, &stdout, &stderr)
		if err != nil || code != c.code || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("%s: got %d, %v, %q and %q", c.script, code, err, &stdout, &stderr)
		}
	}
}

func TestMissingCommandIsNamed(t *testing.T) {
	_, err := server{command: []string{"no-such-server"}, token: "SECRET"}.run(t.Context(), os.Stdin, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), `"no-such-server" is not on PATH`) {
		t.Errorf("got %v", err)
	}
}

type onWrite func()

func (do onWrite) Write(p []byte) (int, error) {
	do()
	return len(p), nil
}

func TestServerIsAskedToEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if code, err := shell("echo ready; exec sleep 600").run(ctx, os.Stdin, onWrite(cancel), io.Discard); code != 143 || err != nil {
		t.Errorf("got %d, %v; want the code of SIGTERM", code, err)
	}
}

func TestTokenIsHiddenAcrossWrites(t *testing.T) {
	// The padding puts the token across the end of a buffer too.
	for _, padding := range []string{"", strings.Repeat("x", 4093), strings.Repeat("x", 1<<20-3)} {
		var (
			filters sync.WaitGroup
			out     strings.Builder
		)
		w := shell("").redacted(&filters, &out)
		for _, piece := range []string{padding + "SEC", "RET SECRET\nS", "ECRE", "T"} {
			_, _ = io.WriteString(w, piece)
		}
		_ = w.Close()
		filters.Wait()
		if got := strings.TrimPrefix(out.String(), padding); got != "hidden hidden\nhidden" {
			t.Errorf("after %d bytes: got %.80q", len(padding), got)
		}
	}
}
