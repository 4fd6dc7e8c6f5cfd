// Package logout knows when the person is logging out of a Mac, or restarting it. macOS then quits
// each app in turn, and one that comes back holds it up.
package logout

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"tabwarden/launchd"
)

// givenUpAfter ends the wait for a logout that was given up with no word.
const givenUpAfter = 2 * time.Minute

// notices says of each of loginwindow's notify(3) keys whether it begins a logout or ends one. Apple's
// power daemons listen for them, but they are no public interface, and have been spelt in two ways.
var notices = map[string]bool{
	"logoutInitiated": true, "restartinitiated": true, "shutdownInitiated": true, "sulogoutinitiated": true,
	"logoutNoReturn": true, "logoutcancelled": false,
}

var prefixes = []string{"com.apple.system.loginwindow.", "com.apple.loginwindow."}

// Watch follows logouts. Its zero value has seen none.
type Watch struct {
	began atomic.Pointer[time.Time]
}

// UnderWay says whether a logout has begun, and has not been cancelled.
func (w *Watch) UnderWay() bool {
	began := w.began.Load()
	return began != nil && time.Since(*began) < givenUpAfter
}

// Serve listens until ctx ends. Anywhere but on a Mac it returns at once.
func (w *Watch) Serve(ctx context.Context) {
	if runtime.GOOS == "darwin" {
		w.listen(ctx, "/usr/bin/notifyutil")
	}
}

func (w *Watch) listen(ctx context.Context, notifyutil string) {
	command := []string{notifyutil}
	for name := range notices {
		for _, prefix := range prefixes {
			command = append(command, "-w", prefix+name)
		}
	}
	var out io.Reader
	cmd, err := launchd.Helper(ctx, command...)
	if err == nil {
		out, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		w.read(out)
		err = cmd.Wait()
	}
	if ctx.Err() == nil {
		slog.Warn("cannot hear of logouts, so Chrome may be started again during one", "error", err)
	}
}

// read takes notifyutil's output, which is the key of each notice on a line of its own.
func (w *Watch) read(out io.Reader) {
	for lines := bufio.NewScanner(out); lines.Scan(); {
		key := strings.TrimSpace(lines.Text())
		if begins, known := notices[key[strings.LastIndexByte(key, '.')+1:]]; begins {
			w.began.Store(new(time.Now()))
		} else if known {
			w.began.Store(nil)
		}
	}
}
