// Package desk makes a session's tab work while it is behind the person's, and go unnoticed.
package desk

import (
	"context"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/desk/guard"
	"tabwarden/chrome/cdp"
)

// Keeper looks after the sessions' tabs of one Chrome, over connections that no client shares.
type Keeper struct {
	Popups *Popups
	Guard  *guard.Guard

	index *targets.Index
	link  *link.Link
	awake awakeTabs
}

// New returns the keeper of a Chrome, which lasts until life ends.
func New(life context.Context, chrome *cdp.Conn, index *targets.Index, host guard.Host) *Keeper {
	k := &Keeper{index: index, link: &link.Link{Name: "keeping tabs", Chrome: chrome}, awake: awakeTabs{life: life, byID: map[int]*awakeTab{}}}
	k.Guard = guard.New(k.link, index, host)
	k.Popups = newPopups(chrome, index, k.Guard, func(session string) bool { return host.Clients()[session] > 0 })
	host.Changes.CatchUp = k.Guard.CatchUp
	k.Guard.AwaitSetUp = k.Popups.awaitSetUp
	return k
}

// Serve keeps the connections up until ctx ends.
func (k *Keeper) Serve(ctx context.Context) error { return link.Keep(ctx, k.link, k.Popups, k.Guard) }

// Glimpse shows a tab in its window for as long as do takes.
func (k *Keeper) Glimpse(ctx context.Context, tab int, do func() error) error {
	extension := k.index.Known(ctx).Extension
	if extension == nil {
		return ctx.Err()
	}
	desktop.Shared().AwaitGap(ctx)
	var glimpse any
	if err := extension.Do(ctx, &glimpse, "glimpse", tab); err != nil {
		return err
	}
	err := do()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), editTimeout)
	defer cancel()
	logFailure(ctx, "putting the person's tab back", extension.Do(ctx, nil, "endGlimpse", glimpse))
	return err
}
