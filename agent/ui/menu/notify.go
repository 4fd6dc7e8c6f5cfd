package menu

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"tabwarden/agent/model/plain"
)

const (
	notifications     = "org.freedesktop.Notifications"
	notificationsPath = "/org/freedesktop/Notifications"
	clickableFor      = time.Hour // some desktops keep a notification for ever
)

var escapeMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// A Button is one answer that a notification offers.
type Button struct {
	Label   string
	Pressed func()
}

// Notify shows a desktop notification of plain text, and returns once it is up.
//
// On Linux a click on it calls clicked, at most once and on another goroutine. Such a notification
// is withdrawn when ctx ends. With a nil clicked, or on macOS, it has no click and outlasts ctx.
// Its buttons are shown where the desktop can, which macOS cannot.
func Notify(ctx context.Context, title, body string, clicked func(), buttons ...Button) error {
	title, body = plain.Line(title, 100), plain.Line(body, 500)
	if runtime.GOOS == "darwin" {
		return notifyByScript(ctx, title, body)
	}
	var actions []action
	if clicked != nil {
		actions = append(actions, action{"default", Button{"Show", clicked}})
	}
	for i, button := range buttons {
		actions = append(actions, action{"button-" + strconv.Itoa(i), button})
	}
	return notifyOnBus(ctx, title, body, actions)
}

func notifyByScript(ctx context.Context, title, body string) error {
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "osascript",
		"-e", "on run argv",
		"-e", "display notification (item 2 of argv) with title (item 1 of argv)",
		"-e", "end run",
		"--", title, body, // without "--", a title of "-e" would make the body a script
	).CombinedOutput()
	if err != nil {
		return fmt.Errorf("osascript showed no notification: %w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

// An action is a button and the desktop's key for it. "default" is a click on the notification itself.
type action struct {
	key string
	Button
}

func notifyOnBus(ctx context.Context, title, body string, actions []action) error {
	bus, err := sessionBus(ctx)
	if err != nil {
		return err
	}
	n := notification{bus: bus, server: bus.Object(notifications, notificationsPath)}
	if err := n.show(ctx, title, body, actions); err != nil {
		bus.Close()
		return fmt.Errorf("the desktop showed no notification: %w", err)
	}
	if len(actions) == 0 {
		return bus.Close()
	}
	go func() {
		key := n.await(ctx)
		bus.Close()
		if at := slices.IndexFunc(actions, func(a action) bool { return a.key == key }); at >= 0 {
			actions[at].Pressed()
		}
	}()
	return nil
}

type notification struct {
	bus     *dbus.Conn
	server  dbus.BusObject
	id      uint32
	signals chan *dbus.Signal
}

func (n *notification) show(ctx context.Context, title, body string, actions []action) error {
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()

	var capabilities, offered []string
	if err := n.server.CallWithContext(ctx, notifications+".GetCapabilities", 0).Store(&capabilities); err != nil {
		return err
	}
	if slices.Contains(capabilities, "body-markup") { // a title is never markup
		body = escapeMarkup(body)
	}
	for _, a := range actions {
		offered = append(offered, a.key, a.Label)
	}
	if len(actions) > 0 {
		n.signals = make(chan *dbus.Signal, 16)
		n.bus.Signal(n.signals)
		err := n.bus.AddMatchSignalContext(ctx, dbus.WithMatchSender(notifications), dbus.WithMatchInterface(notifications))
		if err != nil {
			return err
		}
	}
	const replacesNone, noIcon, usualExpiry = uint32(0), "", int32(-1)
	return n.server.CallWithContext(ctx, notifications+".Notify", 0,
		"tabwarden", replacesNone, noIcon, title, body, offered, map[string]dbus.Variant{}, usualExpiry,
	).Store(&n.id)
}

// await returns the key of the action that was chosen before the notification went away, or nil.
func (n *notification) await(ctx context.Context) (key any) {
	ctx, cancel := context.WithTimeout(ctx, clickableFor)
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			n.withdraw()
			return nil
		case signal, open := <-n.signals:
			switch {
			case !open:
				return nil
			case len(signal.Body) < 2 || signal.Body[0] != n.id:
			case signal.Name == notifications+".ActionInvoked":
				return signal.Body[1]
			case signal.Name == notifications+".NotificationClosed":
				return nil
			}
		}
	}
}

func (n *notification) withdraw() {
	ctx, cancel := context.WithTimeout(context.Background(), desktopTimeout)
	defer cancel()
	n.server.CallWithContext(ctx, notifications+".CloseNotification", 0, n.id)
}
