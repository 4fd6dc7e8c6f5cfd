package menu

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

const (
	research = "research · 6 tabs · connected"
	shop     = "shop · 1 tab · no client"
)

// busyTray starts a tray and waits until it shows the busy status.
func busyTray(t *testing.T, d *desktop) (*panel, model.Status) {
	t.Helper()
	p, status := d.startTray(t, "run"), busy(time.Now())
	p.publish(status)
	eventually(t, "the first snapshot", func() bool {
		return p.find("Keep Chrome running").Properties["toggle-state"].Value() == int32(1)
	})
	return p, status
}

func TestClicksReachTheHost(t *testing.T) {
	p, status := busyTray(t, newDesktop(t))
	status.Chrome.State = "signin"
	status.Sessions[1].Paused = true
	status.Asks = []model.Ask{{ID: 4, Session: "my_shop", Message: "Help"}}
	status.Problems = []health.Problem{{Code: "off", Message: "It is off.", Repair: "Switch it on"}}
	p.publish(status)

	for label, want := range map[string]api.Request{
		"my__shop asks: Help":              api.Show{Session: "my_shop", Ask: 4},
		"Mark as done":                     api.Done{Ask: 4},
		"Switch it on":                     api.Repair{Problem: "off"},
		"Finish signing in":                api.SignIn{},
		research + " > Show":               api.Show{Session: "research"},
		research + " > Pause":              api.Pause{Session: "research"},
		research + " > Take back its tabs": api.Release{Session: "research"},
		research + " > Close its tabs":     api.Close{Session: "research"},
		shop + " · paused > Resume":        api.Resume{Session: "shop"},
		"Pause all":                        api.Pause{},
		"Resume all":                       api.Resume{},
		"Open my everyday Chrome":          api.OpenEveryday{},
		"Sessions in their own window":     api.OwnWindow{On: true},
		"Repair all":                       api.Repair{},
		"Keep Chrome running":              api.KeepRunning{On: false},
	} {
		n := p.find(label)
		if n.Properties["enabled"].Value() != true {
			t.Errorf("%s is greyed out", label)
		}
		p.expect(n, want)
	}
	if p.find("It is off.").Properties["enabled"].Value() != false {
		t.Error("plain text looks clickable")
	}
	// The tray may leave the bus before it has answered this click.
	p.menu.Go("com.canonical.dbusmenu.Event", 0, nil, p.find("Quit (Chrome keeps running)").ID, "clicked", dbus.MakeVariant(""), uint32(0))
	if got := receive(t, p.actions); string(got) != string(api.Encode(api.Quit{})) {
		t.Errorf("Quit did %s", got)
	}
	check(t, receive(t, p.exited))
}

func TestChangesShowWhileAnActionBlocks(t *testing.T) {
	p, status := busyTray(t, newDesktop(t))
	fine := p.property("IconPixmap")
	if title, id := p.property("Title"), p.property("Id"); title != "7" || id != "tabwarden" {
		t.Errorf("title %q, id %q", title, id)
	}
	p.expect(p.find("Restart Chrome"), api.RestartChrome{})
	p.click(p.find("Restart Chrome")) // ignored, or it would be the next action below

	status.Paused, status.Tabs.Owned = true, 8
	p.publish(status)
	p.expect(p.find("Resume all"), api.Resume{})
	if p.property("Title") != "8" || reflect.DeepEqual(fine, p.property("IconPixmap")) {
		t.Error("the icon or its count did not change")
	}
	if _, shown := p.visible()["Pause all"]; shown {
		t.Error("Pause all is still there")
	}
	p.stop()
}

func TestALateClickNeverReachesAnotherSession(t *testing.T) {
	p, status := busyTray(t, newDesktop(t))
	closeResearch, closeShop := p.find(research+" > Close its tabs"), p.find(shop+" > Close its tabs")

	status.Sessions = status.Sessions[1:]
	for i := range 59 {
		status.Sessions = append(status.Sessions, model.Session{Name: fmt.Sprint("s", i), Tabs: 1})
	}
	p.publish(status)
	p.find("50 more sessions > and 35 more: see `tabwarden status`")
	p.expect(p.find("50 more sessions > s20 · 1 tab · no client > Show"), api.Show{Session: "s20"})
	rows := 0
	for path := range p.visible() {
		if !strings.Contains(path, " > ") {
			rows++
		}
	}
	if rows > maxRows {
		t.Errorf("the menu has %d rows", rows)
	}

	p.click(closeResearch)
	p.expect(closeShop, api.Close{Session: "shop"})
	p.stop()
	if len(p.actions) > 0 {
		t.Errorf("the click on a session that had gone did %+v", <-p.actions)
	}
}

func TestOnlyChangesAreSent(t *testing.T) {
	d := newDesktop(t)
	p, status := busyTray(t, d)
	signals := make(chan *dbus.Signal, 1024)
	d.bus.Signal(signals)
	check(t, d.bus.AddMatchSignal(dbus.WithMatchMember("ItemsPropertiesUpdated")))
	for range 20 {
		p.publish(status)
	}
	status.Gate0.Passes++
	p.publish(status)
	if first := fmt.Sprint(receive(t, signals).Body); !strings.Contains(first, "42 passed") {
		t.Errorf("an unchanged item was sent: %s", first)
	}
}

func TestAFailedActionIsShown(t *testing.T) {
	d := newDesktop(t)
	server := d.notifier(t)
	p, _ := busyTray(t, d)
	for range 2 {
		p.expect(p.find("Run Gate 0 now"), api.RunGate0{})
		if got := receive(t, server.shown); got.Title != "Failed: Run Gate 0 now" || got.Body != "the front tab is yours" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestCopySetupAndOpenLogs(t *testing.T) {
	copied := fakeTool(t, "xclip", `cat >"$out"`)
	opened := fakeTool(t, "xdg-open", `printf %s "$1" >"$out"; exit 3`)
	d := newDesktop(t)
	server := d.notifier(t)
	p, _ := busyTray(t, d)

	p.click(p.find("Copy MCP setup"))
	eventually(t, "the setup line", func() bool { return contents(copied) == setupLine })
	p.click(p.find("Open logs"))
	if got := receive(t, server.shown); !strings.Contains(got.Body, logFile) || contents(opened) != logFile {
		t.Errorf("opened %q, and then said %+v", contents(opened), got)
	}
}

func TestRunReturns(t *testing.T) {
	t.Run("when the context ended before the tray was ready", func(t *testing.T) {
		check(t, receive(t, newDesktop(t).startTray(t, "ended").exited))
	})
	t.Run("when there never was a bus", func(t *testing.T) {
		d := newDesktop(t)
		d.end()
		p := d.startTray(t, "run")
		eventually(t, "the warning", func() bool { return strings.Contains(contents(p.log), "without a menu") })
		p.stop()
	})
	t.Run("when the bus went away", func(t *testing.T) {
		d := newDesktop(t)
		p, status := busyTray(t, d)
		d.end()
		eventually(t, "the warning", func() bool {
			status.Paused = !status.Paused
			p.publish(status)
			return strings.Contains(contents(p.log), "lost the session bus")
		})
		p.stop()
	})
}
