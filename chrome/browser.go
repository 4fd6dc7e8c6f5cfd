package chrome

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"tabwarden/chrome/cdp"
)

// Browser is a connection to whatever Chrome has a pipe. It is ours only if PID is the Holder's.
type Browser struct {
	*cdp.Conn
	Version string
	PID     int

	pipe   Pipe
	hangUp func()
}

// Connect asks the Chrome that has the pipe who it is.
func (p Pipe) Connect(ctx context.Context) (b *Browser, err error) {
	b = &Browser{pipe: p}
	if b.Conn, b.hangUp, err = p.open(ctx); err != nil {
		return nil, err
	}
	var about struct{ Product string }
	if err = b.Call(ctx, "", "Browser.getVersion", nil, &about); err == nil {
		b.PID, err = b.AskPID(ctx)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	b.Version = versionPattern.FindString(about.Product)
	return b, nil
}

// Close ends every session that was opened in this one, and leaves the pipe to the next reader.
func (b *Browser) Close() { b.hangUp() }

// Listening says whether any program listens on a loopback port.
func Listening(port int) bool {
	conn, err := net.DialTimeout("tcp", "127.0.0.1:"+strconv.Itoa(port), time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	return true
}

type processInfo struct {
	Type string
	ID   int
}

func (b *Browser) processes(ctx context.Context) ([]processInfo, error) {
	var result struct{ ProcessInfo []processInfo }
	err := b.Call(ctx, "", "SystemInfo.getProcessInfo", nil, &result)
	return result.ProcessInfo, err
}

// AskPID asks Chrome for the id of its own process.
func (b *Browser) AskPID(ctx context.Context) (int, error) {
	processes, err := b.processes(ctx)
	if err != nil {
		return 0, err
	}
	for _, p := range processes {
		if p.Type == "browser" {
			return p.ID, nil
		}
	}
	return 0, errors.New("the browser does not name its process")
}

// CheckVersion explains why a running Chrome is too old, if it is.
func (b *Browser) CheckVersion() error { return checkVersion("the running Chrome", b.Version) }
