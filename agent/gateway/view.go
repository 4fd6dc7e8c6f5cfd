package gateway

import (
	"context"

	"tabwarden/agent/owner"
)

// Extension is what the gateway asks of the extension. Each call returns only after the gateway
// has been given the strip that it left.
type Extension interface {
	Open(ctx context.Context, session, url string) (owner.Tab, error)
	Load(ctx context.Context, tab int) error
	Anchor(ctx context.Context, tab int) error
	GiveFrontBack(ctx context.Context, tab int) error
}

// view is what the gateway knows of Chrome at one moment. It has owned tabs only.
type view struct {
	keeper    *keeper
	extension Extension // nil while ownership is unknown
	owners    map[int]string
	byTarget  map[string]owner.Tab
	bySession map[string][]owner.Tab
}

func (v view) known() bool { return v.keeper != nil && v.extension != nil }

func (v view) tab(id int) owner.Tab {
	for _, tab := range v.bySession[v.owners[id]] {
		if tab.ID == id {
			return tab
		}
	}
	return owner.Tab{}
}

// SetChrome points new clients at a Chrome, until ctx ends. Its clients are then disconnected.
func (g *Gateway) SetChrome(ctx context.Context, address string) error {
	k, err := newKeeper(ctx, g, address)
	if err == nil {
		g.view.Set(view{keeper: k})
	}
	return err
}

// SetStrip says who owns which tab.
func (g *Gateway) SetStrip(strip owner.Strip, extension Extension) {
	next := view{extension: extension, owners: map[int]string{}, byTarget: map[string]owner.Tab{}, bySession: map[string][]owner.Tab{}}
	for _, tab := range strip.Tabs {
		if session := tab.Session(); session != "" && tab.Target != "" {
			next.owners[tab.ID] = session
			next.byTarget[tab.Target] = tab
			next.bySession[session] = append(next.bySession[session], tab)
		}
	}
	g.view.Update(func(v *view) {
		next.keeper = v.keeper
		*v = next
	})
}

// ForgetStrip says that ownership is unknown. Nothing passes either way until it is known again.
func (g *Gateway) ForgetStrip() {
	g.view.Update(func(v *view) { *v = view{keeper: v.keeper} })
}
