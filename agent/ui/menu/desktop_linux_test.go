package menu

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

const patience = 20 * time.Second

// This bus has no service folders, so that it can start nothing of the real desktop's.
const busConfig = `<busconfig>
  <listen>unix:tmpdir=/tmp</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`

// desktop is a private session bus.
type desktop struct {
	bus    *dbus.Conn
	daemon *exec.Cmd
}

func newDesktop(t *testing.T) *desktop {
	t.Helper()
	config := filepath.Join(t.TempDir(), "bus.conf")
	check(t, os.WriteFile(config, []byte(busConfig), 0o600))
	d := &desktop{daemon: exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)}
	stdout, err := d.daemon.StdoutPipe()
	check(t, err)
	check(t, d.daemon.Start())
	t.Cleanup(d.end)
	address, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	d.bus, err = sessionBus(t.Context())
	check(t, err)
	t.Cleanup(func() { d.bus.Close() })
	return d
}

func (d *desktop) end() {
	_ = d.daemon.Process.Signal(os.Interrupt)
	_ = d.daemon.Wait()
}

// notifier is a notification server.
type notifier struct {
	capabilities []string
	lastID       atomic.Uint32
	shown        chan notice
	withdrawn    chan uint32
}

type notice struct {
	ID          uint32
	Title, Body string
	Actions     []string
}

func (d *desktop) notifier(t *testing.T, capabilities ...string) *notifier {
	t.Helper()
	n := &notifier{capabilities: capabilities, shown: make(chan notice, 8), withdrawn: make(chan uint32, 8)}
	check(t, d.bus.Export(n, notificationsPath, notifications))
	_, err := d.bus.RequestName(notifications, 0)
	check(t, err)
	return n
}

func (n *notifier) GetCapabilities() ([]string, *dbus.Error) { return n.capabilities, nil }

func (n *notifier) Notify(_ string, _ uint32, _, title, body string, actions []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	id := n.lastID.Add(1)
	n.shown <- notice{id, title, body, actions}
	return id, nil
}

func (n *notifier) CloseNotification(id uint32) *dbus.Error {
	n.withdrawn <- id
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
