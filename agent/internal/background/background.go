// Package background makes a session's tab work while it is behind the person's, and go unnoticed.
package background

import (
	"context"

	"tabwarden/agent/internal/link"
	"tabwarden/agent/internal/targets"
)

// Keeper looks after the sessions' tabs of one Chrome, over connections that no client shares.
type Keeper struct {
	Popups *Popups

	index *targets.Index
	link  *link.Link
	awake awakeTabs
}

// New returns the keeper of the Chrome at an address, which lasts until life ends. hasClients says
// whether a session has a client to set its popups up.
func New(life context.Context, address string, index *targets.Index, hasClients func(session string) bool) *Keeper {
	return &Keeper{
		Popups: newPopups(address, index, hasClients),
		index:  index,
		link:   &link.Link{Name: "waking tabs", Address: address},
		awake:  awakeTabs{life: life, byID: map[int]*awakeTab{}},
	}
}

// Serve keeps the connections up until ctx ends.
func (k *Keeper) Serve(ctx context.Context) error { return link.Keep(ctx, k.link, k.Popups) }

// Glimpse shows a tab in its window for as long as do takes.
func (k *Keeper) Glimpse(ctx context.Context, tab int, do func() error) error {
	extension := k.index.Known(ctx).Extension
	if extension == nil {
		return ctx.Err()
	}
	var glimpse any
	if err := extension.Do(ctx, &glimpse, "glimpse", tab); err != nil {
		return err
	}
	err := do()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), editPatience)
	defer cancel()
	logFailure(ctx, "putting the person's tab back", extension.Do(ctx, nil, "endGlimpse", glimpse))
	return err
}
