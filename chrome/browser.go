package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"tabwarden/chrome/cdp"
)

// Browser is a connection to whatever Chrome answers on a port. It is ours only if PID is the Holder's.
type Browser struct {
	*cdp.Conn
	Address string
	Version string
	PID     int
}

// Listening says whether any program listens on a loopback port.
func Listening(port int) bool {
	conn, err := net.DialTimeout("tcp", loopback(port), time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	return true
}

// Shut says whether a loopback port is known to have no listener. A frozen program's is not.
func Shut(port int) bool {
	conn, err := net.DialTimeout("tcp", loopback(port), time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// Connect asks the program on a port who it is.
func Connect(ctx context.Context, port int) (*Browser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+loopback(port)+"/json/version", nil)
	if err != nil {
		return nil, err
	}
	response, err := cdp.Loopback.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var about struct{ Browser, WebSocketDebuggerURL string }
	if err := json.NewDecoder(http.MaxBytesReader(nil, response.Body, 1<<16)).Decode(&about); err != nil {
		return nil, fmt.Errorf("the program on port %d is not Chrome: %w", port, err)
	}
	// Only the path is taken on trust, so that no answer can send us to another host.
	address, err := url.Parse(about.WebSocketDebuggerURL)
	if err != nil {
		return nil, err
	}
	b := &Browser{Version: versionPattern.FindString(about.Browser)}
	b.Address = (&url.URL{Scheme: "ws", Host: loopback(port), Path: address.Path}).String()
	if b.Conn, err = cdp.Dial(ctx, b.Address, nil); err != nil {
		return nil, err
	}
	if b.PID, err = b.pid(ctx); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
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

func (b *Browser) pid(ctx context.Context) (int, error) {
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
