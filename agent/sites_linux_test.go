package agent

import (
	"bufio"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/ui/menu"
)

const notifications, notificationsPath = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"

// presser is a notification server on which the person presses a button at once.
type presser struct {
	bus    *dbus.Conn
	labels chan string
}

func (presser) GetCapabilities() ([]string, *dbus.Error) { return []string{"actions"}, nil }

func (p presser) Notify(_ string, _ uint32, _, _, _ string, actions []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	go func() {
		_ = p.bus.Emit(notificationsPath, notifications+".ActionInvoked", uint32(1), actions[slices.Index(actions, <-p.labels)-1])
	}()
	return 1, nil
}

func newPresser(t *testing.T, dir string) presser {
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--session", "--nofork", "--print-address", "--address=unix:dir="+dir)
	stdout, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	bus, err := dbus.Connect(strings.TrimSpace(address), dbus.WithContext(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	p := presser{bus, make(chan string, 1)}
	_, err = bus.RequestName(notifications, 0)
	if err := errors.Join(err, bus.Export(p, notificationsPath, notifications)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	return p
}

func TestANotificationAnswersAnAsk(t *testing.T) {
	for label, want := range map[string]bool{menu.AllowLabel: true, menu.RefuseLabel: false} {
		t.Run(label, func(t *testing.T) {
			l := newLender(t)
			person := newPresser(t, string(l.Home))
			go menu.AnnounceAsks(t.Context(), l.client())
			yes := l.wants("mail.example")
			if person.labels <- label; yes() != want {
				t.Errorf("the yeses are %+v", l.board.Now().Grants)
			}
			scripted.Eventually(t, "the answer's record", func() bool {
				events, _ := l.feed.Recorder.Log.List(activity.Query{})
				return slices.ContainsFunc(events, func(e activity.Event) bool { return e.Kind == "answered" })
			})
		})
	}
}
