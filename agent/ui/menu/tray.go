//go:build !darwin || cgo

package menu

import (
	"context"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"fyne.io/systray"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/assets"
)

// ageTick is how often ages are refreshed. They are shown to the minute.
const ageTick = 20 * time.Second

// Available returns nil if a menu can be shown, and otherwise why not. On macOS the caller must
// also know that there is a window server.
func Available(ctx context.Context) error {
	if runtime.GOOS == "darwin" {
		return nil
	}
	bus, err := sessionBus(ctx)
	if err != nil {
		return err
	}
	return bus.Close()
}

func runTray(ctx context.Context, host Host) {
	if runtime.GOOS == "darwin" {
		runInAppKit(ctx, host)
	} else {
		runOnBus(ctx, host)
	}
}

// runOnBus avoids systray.Run, which calls onReady while it is still publishing the icon and
// loses a change made at that moment.
func runOnBus(ctx context.Context, host Host) {
	start, end := systray.RunWithExternalLoop(nil, nil)
	t := newTray(ctx, host)
	systray.SetTitle("tabwarden") // the title at the start is the id by which panels remember us
	t.shown.title = "tabwarden"
	start()
	t.follow(ctx, host.Updates)
	survivingBusLoss(end)
}

func runInAppKit(ctx context.Context, host Host) {
	onReady := func() {
		go func() {
			newTray(ctx, host).follow(ctx, host.Updates)
			// Only from here: a Quit before the loop starts is lost, and a setter after it hangs.
			systray.Quit()
		}()
	}
	// Quit does not lead here. Logging out does, and then AppKit exits without Run returning.
	onExit := func() {
		(&clicks{host: host}).start(ctx, button("Quit", api.Quit{}))
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	}
	systray.Run(onReady, onExit)
}

// survivingBusLoss makes a call in which systray panics if the session bus has gone. Chrome still
// needs the agent then.
func survivingBusLoss(call func()) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Warn("the menu has lost the session bus", "error", cause)
		}
	}()
	call()
}

// tray is the fixed set of systray items. One goroutine draws on it.
type tray struct {
	shown menu
	parts []part // one for each block
}

type part struct {
	seats seats
	items [][]*item // by seat, then by row
}

func newTray(ctx context.Context, host Host) *tray {
	t := &tray{}
	clicks := &clicks{host: host}
	var opener *systray.MenuItem
	for _, b := range menuFor(model.Status{}, time.Now()).blocks {
		if b.room == 0 {
			systray.AddSeparator()
		}
		p := part{seats: seatsFor(b)}
		for range p.seats {
			var items []*item
			if b.nested {
				items = addItems(b, opener.AddSubMenuItem)
			} else {
				items = addItems(b, systray.AddMenuItem)
				opener = items[0].native
			}
			for _, it := range items {
				go it.listen(ctx, clicks)
			}
			p.items = append(p.items, items)
		}
		t.parts = append(t.parts, p)
	}
	t.draw(model.Status{})
	return t
}

func (t *tray) follow(ctx context.Context, updates <-chan model.Status) {
	tick := time.NewTicker(ageTick)
	defer tick.Stop()
	var status model.Status
	for {
		t.draw(status)
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-systray.TrayOpenedCh:
		case latest, open := <-updates:
			if open {
				status = latest
			} else {
				updates = nil
			}
		}
	}
}

func (t *tray) draw(status model.Status) {
	now := time.Now().Round(0) // by the wall clock: the monotonic one stops while the machine sleeps
	next := menuFor(status, now)
	if next.icon != t.shown.icon {
		setIcon(next.icon)
	}
	if next.title != t.shown.title {
		systray.SetTitle(next.title)
	}
	if next.tooltip != t.shown.tooltip {
		systray.SetTooltip(next.tooltip)
	}
	for i, p := range t.parts {
		p.seats.assign(next.blocks[i].entries, now)
		for s, items := range p.items {
			for r, it := range items {
				it.draw(p.seats[s].row(r))
			}
		}
	}
	t.shown = next
}

func setIcon(icon *assets.TrayIcon) {
	survivingBusLoss(func() { systray.SetTemplateIcon(icon.Template, icon.Panel) })
}

// item is a systray item and the row that it shows.
type item struct {
	native *systray.MenuItem
	opens  bool // a submenu
	shown  atomic.Pointer[row]
}

// addItems adds the hidden items of one seat.
func addItems(b block, add func(title, tooltip string) *systray.MenuItem) []*item {
	items := make([]*item, b.height)
	for i := range items {
		it := &item{opens: b.submenu && i == 0}
		switch {
		case b.checkbox:
			it.native = systray.AddMenuItemCheckbox("", "", false)
		case b.submenu && i > 0:
			it.native = items[0].native.AddSubMenuItem("", "")
		default:
			it.native = add("", "")
		}
		it.native.Hide()
		it.shown.Store(&row{})
		items[i] = it
	}
	return items
}

// listen has a goroutine to itself, because systray drops a click that nobody is waiting for.
func (it *item) listen(ctx context.Context, clicks *clicks) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-it.native.ClickedCh:
			if shown := *it.shown.Load(); shown.action != nil {
				clicks.start(ctx, shown)
			}
		}
	}
}

func (it *item) draw(next row) {
	last := *it.shown.Load()
	if next == last {
		return
	}
	it.shown.Store(new(next))
	if next.label == "" {
		it.native.Hide()
		return
	}
	if next.label != last.label {
		it.native.SetTitle(literal(next.label))
	}
	if enabled := it.opens || next.action != nil; enabled == it.native.Disabled() {
		either(enabled, it.native.Enable, it.native.Disable)
	}
	if next.checked != it.native.Checked() {
		either(next.checked, it.native.Check, it.native.Uncheck)
	}
	if last.label == "" {
		it.native.Show()
	}
}

func either(condition bool, yes, no func()) {
	if condition {
		yes()
	} else {
		no()
	}
}

// literal escapes a label: in dbusmenu a lone underscore marks an access key, and vanishes.
func literal(label string) string {
	if runtime.GOOS == "darwin" {
		return label
	}
	return strings.ReplaceAll(label, "_", "__")
}
