package menu

import (
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/atotto/clipboard"

	"tabwarden/agent/api"
)

// clicks carries out what the person clicks.
type clicks struct {
	host    Host
	running sync.Map // of api.Request
}

// start runs a row's action in the background. A second click while it runs is impatience, and
// must not restart Chrome twice.
func (c *clicks) start(ctx context.Context, clicked row) {
	if _, busy := c.running.LoadOrStore(clicked.action, nil); busy {
		return
	}
	go func() {
		err := c.do(ctx, clicked.action)
		c.running.Delete(clicked.action)
		if err == nil || ctx.Err() != nil {
			return
		}
		slog.Warn("a menu action failed", "verb", api.VerbOf(clicked.action), "error", err)
		if err := Notify(ctx, "Failed: "+strings.TrimSpace(clicked.label), err.Error(), nil); err != nil {
			slog.Warn("cannot show the failure", "error", err)
		}
	}()
}

func (c *clicks) do(ctx context.Context, action api.Request) error {
	switch action.(type) {
	case copySetup:
		if err := clipboard.WriteAll(c.host.Setup); err != nil {
			return fmt.Errorf("`tabwarden setup` prints the line; the clipboard did not take it: %w", err)
		}
	case openLogs:
		if err := openFile(c.host.Logs); err != nil {
			return fmt.Errorf("the log is %s; it did not open: %w", c.host.Logs, err)
		}
	default:
		return c.host.Do(ctx, action)
	}
	return nil
}

func openFile(path string) error {
	opener := exec.Command("xdg-open", path)
	if runtime.GOOS == "darwin" {
		opener = exec.Command("open", path)
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Run() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(3 * time.Second): // xdg-open may last as long as the viewer does
		return nil
	}
}
