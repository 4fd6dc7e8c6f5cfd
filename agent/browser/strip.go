package browser

import (
	"context"
	"errors"
	"tabwarden/agent/browser/journal"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"time"
)

// stripFeed passes each reading of the tab strip to those who need it, in a fixed order.
type stripFeed struct {
	gateway       Gateway
	snapshot      *latest.Value[Snapshot]
	journal       *journal.Journal // of the latest changes of owner; nil unless the Browser is Supervising
	before, after func(before, after model.Strip)
	hint          func()
}

// follow passes on a worker's readings until it is gone. A stand-in for the agent passes on none.
func (f *stripFeed) follow(life context.Context, tabs *Tabs) error {
	tabs.Listen("strip", tabs.hearStrip)
	go f.forgetWhenGone(tabs)
	if f.journal == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(life, startTimeout) // There may be many tabs to put right.
	defer cancel()
	// After a crash, owners are put right before any client sees the strip.
	if err := f.journal.Reconcile(ctx, tabs.Profile(), tabs.BrowserContext(), tabs); err != nil {
		return err
	}
	return tabs.follow(ctx, func(strip model.Strip) { f.publish(tabs, strip) })
}

func (f *stripFeed) publish(tabs *Tabs, strip model.Strip) {
	if f.before != nil {
		f.before(f.snapshot.Get().Strip, strip)
	}
	f.gateway.SetStrip(strip, tabs)
	var before model.Strip
	f.snapshot.Update(func(now *Snapshot) { before, now.Strip, now.Tabs = now.Strip, strip, tabs })
	f.journal.Note(before, strip)
	f.after(before, strip)
}

func (f *stripFeed) forgetWhenGone(tabs *Tabs) {
	defer close(tabs.forgotten)
	<-tabs.Done()
	f.gateway.ForgetStrip()
	if f.snapshot.Get().Tabs != nil {
		f.snapshot.Update(func(now *Snapshot) { now.Tabs, now.Ready = nil, false })
		f.hint()
	}
}

// followJournal reads the strip while the journal has changes, since the person's navigations cause no reading.
func (f *stripFeed) followJournal(ctx context.Context) {
	for range f.snapshot.Follow(ctx) {
		for f.journal.Pending() {
			select {
			case <-time.After(time.Second / 2):
			case <-ctx.Done():
				return
			}
			if tabs := f.snapshot.Get().Tabs; tabs != nil {
				_, _ = tabs.Strip(ctx) // A check reports an extension that does not answer.
			}
		}
	}
}

// stripTimeout covers a restart of Chrome.
const stripTimeout = 15 * time.Second

// ReadStrip reads the strip, and waits for Chrome if it is on its way.
func (b *Browser) ReadStrip(ctx context.Context) (*Tabs, model.Strip, error) {
	ctx, cancel := context.WithTimeout(ctx, stripTimeout)
	defer cancel()
	seen, _ := b.Snapshot.Await(ctx, func(now Snapshot) bool {
		return now.Tabs != nil || len(now.Problems) > 0 || now.Chrome.Is(model.ChromeStopped, model.ChromeClosed, model.ChromeSigningIn, model.ChromeBlocked)
	})
	if seen.Tabs == nil {
		return nil, model.Strip{}, errors.New("the tab strip is out of reach, as Chrome or its extension is not ready: see `tabwarden status`")
	}
	strip, err := seen.Tabs.Strip(ctx)
	return seen.Tabs, strip, err
}

// ShowPage opens an address in front, as a tab of the person's.
func (b *Browser) ShowPage(ctx context.Context, address string) error {
	if b.Headless {
		return errors.New("this machine has no display")
	}
	editor, _, err := b.ReadStrip(ctx)
	if err != nil {
		return errors.New("the shared Chrome is not ready")
	}
	tab, err := editor.Reopen(ctx, address, "")
	if err != nil {
		return err
	}
	return editor.Show(ctx, tab)
}
