package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

// Profiles are the agent's Chromes. They decide which one a client or a request is for.
type Profiles struct {
	Settings *settings.Store
	Chats    *Chats

	all latest.Value[[]*Profile]
}

// All lists them: the default one, and the others by name.
func (ps *Profiles) All() []*Profile { return ps.all.Get() }

// Default is the one that is always there. It must be added first.
func (ps *Profiles) Default() *Profile { return ps.All()[0] }

// Add adds one.
func (ps *Profiles) Add(p *Profile) {
	ps.all.Update(func(all *[]*Profile) {
		*all = append(slices.Clone(*all), p)
		slices.SortStableFunc((*all)[1:], func(a, b *Profile) int { return cmp.Compare(a.Name, b.Name) })
	})
}

// Remove removes one.
func (ps *Profiles) Remove(p *Profile) {
	ps.all.Update(func(all *[]*Profile) {
		*all = slices.DeleteFunc(slices.Clone(*all), func(other *Profile) bool { return other == p })
	})
}

// Named finds one.
func (ps *Profiles) Named(name string) (*Profile, error) {
	for _, p := range ps.All() {
		if p.Name == name {
			return p, nil
		}
	}
	return nil, config.CheckProfile(name, ps.names())
}

func (ps *Profiles) names() (names []string) {
	for _, p := range ps.All() {
		names = append(names, p.Name)
	}
	return names
}

// Problems has one for each profile that the settings name, and that is not there.
func (ps *Profiles) Problems() (problems []health.Problem) {
	set := ps.Settings.Current.Get().Config.Profiles
	for _, pattern := range slices.Sorted(maps.Keys(set)) {
		if _, err := ps.Named(set[pattern]); err != nil {
			problems = append(problems, health.BadConfig.With(fmt.Errorf("config.toml, under %s: %w", config.Section{Sessions: pattern}.Header(), err)))
		}
	}
	return problems
}

// Label is a profile's name as it is shown, which is only when there are several.
func (ps *Profiles) Label(p *Profile) string {
	if len(ps.All()) == 1 {
		return ""
	}
	return p.Name
}

// Of is the profile that a session lives in, or else the one that it would join.
func (ps *Profiles) Of(session string) *Profile {
	if at := slices.IndexFunc(ps.All(), func(p *Profile) bool { return p.has(session) }); at >= 0 {
		return ps.All()[at]
	}
	name := ps.Settings.Current.Get().Config.ProfileOf(session)
	for _, chat := range ps.Chats.live.Get() {
		if chat.Chat == session {
			name = cmp.Or(name, chat.Profile)
		}
	}
	if p, err := ps.Named(name); err == nil {
		return p
	}
	return ps.Default()
}

// choose is the profile that a session may work in. It is never led to where it happens to have tabs, as that is another account.
func (ps *Profiles) choose(session, asked string) (*Profile, error) {
	name, err := ps.Settings.Current.Get().Config.Choose(session, asked, ps.names())
	if err != nil {
		return nil, err
	}
	chosen, err := ps.Named(name)
	if err != nil || chosen.has(session) {
		return chosen, err
	}
	if other := ps.Of(session); other.has(session) {
		return nil, fmt.Errorf("session %q has tabs or clients in profile %q, and lives in one at a time: add --profile %[2]s, or use another session, "+
			"or end its clients and run `tabwarden close --session %[1]q`", session, other.Name)
	}
	return chosen, nil
}

// Admit is the gateway for a client that has proven its session and profile.
func (ps *Profiles) Admit(ctx context.Context, pass gateway.Pass) (*gateway.Gateway, error) {
	if pass.Private {
		return ps.Of(pass.Session).Gateway, nil
	}
	p, err := ps.choose(pass.Session, pass.Profile)
	if err != nil {
		return nil, err
	}
	p.wake(ctx)
	return p.Gateway, nil
}

// Handle adds the verbs that span the profiles, and has each other request reach its own.
func (ps *Profiles) Handle(mux *api.Mux) {
	mux.Route = ps.route
	api.Handle(mux, func(ctx context.Context, r api.List) (api.Tabs, error) {
		found, err := ps.gather(ctx, r)
		return api.Tabs{Tabs: found.Tabs}, err
	})
	api.Handle(mux, func(ctx context.Context, r api.Tidy) (api.Tidied, error) { return ps.gather(ctx, r) })
}

// route returns nil for a request that is about no one profile.
func (ps *Profiles) route(ctx context.Context, h api.Header) (*api.Mux, error) {
	ofAll := h.Is(api.List{}, api.Tidy{}) && h == api.Header{Verb: h.Verb}
	if ofAll || !ps.Default().Mux.Handles(h.Verb) {
		return nil, nil
	}
	p, err := ps.find(h)
	if err != nil {
		return nil, err
	}
	if h.Is(api.Open{}, api.Join{}) {
		p.wake(ctx)
	}
	return &p.Mux, nil
}

func (ps *Profiles) find(h api.Header) (*Profile, error) {
	switch {
	case h.Is(api.Claim{}):
		p, err := ps.find(api.Header{Profile: h.Profile, Tab: h.Tab})
		if err != nil {
			return nil, err
		}
		return ps.choose(h.Session, p.Name)
	case h.Is(api.Join{}) && h.Follow && h.Profile == "" && ps.Of(h.Session).has(h.Session):
		return ps.Of(h.Session), nil
	case h.Is(api.Open{}, api.Join{}):
		return ps.choose(h.Session, h.Profile)
	case h.Profile != "":
		return ps.Named(h.Profile)
	}
	// Each Chrome numbers its own tabs.
	holders := slices.DeleteFunc(slices.Clone(ps.All()), func(p *Profile) bool {
		tab, open := p.Browser.Snapshot.Get().Strip.Tab(h.Tab)
		return !open || h.Session != "" && tab.Session() != h.Session
	})
	switch len(holders) {
	case 0:
		return ps.Of(h.Session), nil
	case 1:
		return holders[0], nil
	}
	return nil, fmt.Errorf("profiles %q and %q each have a tab %d: name one with --profile", holders[0].Name, holders[1].Name, h.Tab)
}

// gather makes a request about tabs of each profile. A named one that is out of reach is left out, and `status` says why.
func (ps *Profiles) gather(ctx context.Context, request api.Request) (all api.Tidied, failures error) {
	for _, p := range ps.All() {
		if seen := p.Browser.Snapshot.Get(); p != ps.Default() && seen.Tabs == nil && !seen.Chrome.Is(model.ChromeClosed) {
			continue
		}
		var found api.Tidied
		failures = errors.Join(failures, api.Into(ctx, &p.Mux, request, &found))
		all.Tabs, all.Visited = append(all.Tabs, ps.Mark(p, found.Tabs)...), append(all.Visited, ps.Mark(p, found.Visited)...)
	}
	return all, failures
}

// Mark returns copies of a profile's tabs that say so.
func (ps *Profiles) Mark(p *Profile, tabs []model.Tab) []model.Tab {
	tabs = slices.Clone(tabs)
	for i := range tabs {
		tabs[i].Profile = ps.Label(p)
	}
	return tabs
}

// Profile is one Chrome, with the parts that serve its sessions.
type Profile struct {
	Name    string
	Browser *browser.Browser
	Gateway *gateway.Gateway
	Tabs    *Tabs         // nil while the agent is down
	Parts   []health.Part // that are its alone
	Mux     api.Mux       // has the verbs that are about one Chrome

	// Strip is the last reading. It tells where a session lives even while Chrome restarts.
	Strip  latest.Value[model.Strip]
	waking latest.Value[bool]
}

func (p *Profile) has(session string) bool {
	return session != "" && (len(p.Strip.Get().Of(session)) > 0 || p.Gateway.Clients()[session] > 0)
}
