package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/gateway"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
)

// privateTimeout is how long a private Chrome has to list or close its tabs.
const privateTimeout = 10 * time.Second

// Tabs carries out the verbs about tabs.
type Tabs struct {
	Browser *browser.Browser
	Gateway *gateway.Gateway
	Rules   *latest.Value[access.Rules]
	Asks    *Asks
	Feed    *activity.Feed
}

// Handle adds them.
func (t *Tabs) Handle(mux *api.Mux) {
	api.Handle(mux, t.list)
	api.Handle(mux, t.claim)
	api.Handle(mux, t.show)
	api.Handle(mux, t.release)
	api.Handle(mux, t.close)
	api.Handle(mux, t.screenshot)
	api.Perform(mux, t.upload)
	api.Perform(mux, t.ask)
	api.Handle(mux, func(ctx context.Context, r api.Open) (api.Tabs, error) {
		editor, _, err := t.Browser.ReadStrip(ctx)
		if err != nil {
			return api.Tabs{}, err
		}
		tab, err := t.Open(ctx, editor, r.Session, r.URL)
		return api.Tabs{Tabs: []model.Tab{tab}}, err
	})
}

// readStrip finds no tabs in a Chrome that is closed.
func (t *Tabs) readStrip(ctx context.Context) (*browser.Tabs, model.Strip, error) {
	editor, strip, err := t.Browser.ReadStrip(ctx)
	if err != nil && t.Browser.Snapshot.Get().Chrome.Is(model.ChromeClosed) {
		return nil, model.Strip{}, nil
	}
	return editor, strip, err
}

// ask checks the tab of a new ask.
func (t *Tabs) ask(ctx context.Context, r api.Ask) error {
	if r.Tab != 0 && r.Since.IsZero() {
		if _, err := t.list(ctx, api.List{Session: r.Session, Tab: r.Tab}); err != nil {
			return err
		}
		r.Since = time.Now()
	}
	return t.Asks.ask(ctx, r)
}

// Open opens a tab for a session that is not paused.
func (t *Tabs) Open(ctx context.Context, editor *browser.Tabs, session, url string) (model.Tab, error) {
	if t.Rules.Get().Pauses(session) {
		return model.Tab{}, fmt.Errorf("session %q is paused: run `tabwarden resume --session %[1]q`", session)
	}
	if err := t.Gateway.ExpectPage(ctx, session, url); err != nil {
		return model.Tab{}, err
	}
	return editor.Open(ctx, session, url)
}

// Current is the tab that a session is asking about, or else the one that it last worked in.
func (t *Tabs) Current(session string) int {
	return cmp.Or(t.Asks.latest(session).Tab, t.Gateway.LastUsed(session))
}

func (t *Tabs) list(ctx context.Context, r api.List) (api.Tabs, error) {
	_, strip, err := t.readStrip(ctx)
	tabs := strip.Tabs
	if err == nil && (r.Session != "" || r.Tab != 0) {
		tabs, err = named(strip, r.Session, r.Tab)
	}
	if err != nil || r.Tab != 0 {
		return api.Tabs{Tabs: tabs}, err
	}
	private, err := t.Private(ctx, r.Session)
	return api.Tabs{Tabs: slices.Concat(tabs, private)}, err
}

// edit does something to each tab that is chosen, and returns those tabs as it left them.
func (t *Tabs) edit(ctx context.Context, choose func(model.Strip) ([]model.Tab, error), do func(*browser.Tabs, model.Tab) error) (api.Tabs, error) {
	editor, strip, err := t.readStrip(ctx)
	if err != nil {
		return api.Tabs{}, err
	}
	tabs, err := choose(strip)
	for i, tab := range tabs {
		err = errors.Join(err, do(editor, tab))
		if now, open := t.Browser.Snapshot.Get().Strip.Tab(tab.ID); open {
			tabs[i] = now
		}
	}
	return api.Tabs{Tabs: tabs}, err
}

func (t *Tabs) claim(ctx context.Context, r api.Claim) (api.Tabs, error) {
	choose := func(strip model.Strip) ([]model.Tab, error) { return named(strip, "", r.Tab) }
	return t.edit(ctx, choose, func(editor *browser.Tabs, tab model.Tab) error {
		if err := t.Gateway.AdmitTab(r.Session, tab); err != nil {
			return err
		}
		return editor.Claim(ctx, tab.ID, r.Session)
	})
}

func (t *Tabs) show(ctx context.Context, r api.Show) (api.Tabs, error) {
	ask := t.Asks.latest(r.Session)
	for _, open := range t.Asks.list() {
		if open.ID == r.Ask {
			ask = open
		}
	}
	if r.Tab == 0 && ask.Target != "" {
		return api.Tabs{}, fmt.Errorf("session %q asks about a private tab, which has no window: see it with `tabwarden dashboard`", r.Session)
	}
	choose := func(strip model.Strip) ([]model.Tab, error) {
		return namedOne(strip, r.Session, r.Tab, cmp.Or(ask.Tab, t.Current(r.Session)))
	}
	return t.edit(ctx, choose, func(editor *browser.Tabs, tab model.Tab) error { return editor.Show(ctx, tab.ID) })
}

func (t *Tabs) release(ctx context.Context, r api.Release) (api.Tabs, error) {
	choose := func(strip model.Strip) ([]model.Tab, error) { return named(strip, r.Session, r.Tab) }
	return t.edit(ctx, choose, func(editor *browser.Tabs, tab model.Tab) error { return editor.Release(ctx, tab.ID) })
}

func (t *Tabs) close(ctx context.Context, r api.Close) (api.Tabs, error) {
	if r.Target != "" {
		return t.closePrivate(ctx, r.Session, r.Target)
	}
	choose := func(strip model.Strip) ([]model.Tab, error) { return named(strip, r.Session, r.Tab) }
	closed, err := t.edit(ctx, choose, func(editor *browser.Tabs, tab model.Tab) error {
		if tab.Session() == "" {
			return fmt.Errorf("tab %d is the person's, and only they close their tabs", tab.ID)
		}
		err := editor.Close(ctx, tab)
		if r.Tab == 0 && errors.Is(err, browser.ErrChangedHands) {
			return nil // "Close its tabs" does not mean one that has been taken back meanwhile.
		}
		return err
	})
	if err != nil || r.Tab != 0 {
		return closed, err
	}
	private, err := t.closePrivate(ctx, r.Session, "")
	return api.Tabs{Tabs: slices.Concat(closed.Tabs, private.Tabs)}, err
}

// closePrivate closes a session's private tab, or all of them if target is "".
func (t *Tabs) closePrivate(ctx context.Context, session, target string) (api.Tabs, error) {
	ctx, cancel := context.WithTimeout(ctx, privateTimeout)
	defer cancel()
	tabs, err := t.Private(ctx, session)
	tabs = slices.DeleteFunc(tabs, func(tab model.Tab) bool { return target != "" && tab.Target != target })
	for _, tab := range tabs {
		err = errors.Join(err, t.Gateway.Private.CloseTab(ctx, session, tab.Target))
	}
	return api.Tabs{Tabs: tabs}, err
}

// screenshot pictures the tab that show would choose, or a private one if the session has no other.
func (t *Tabs) screenshot(ctx context.Context, r api.Screenshot) (api.Picture, error) {
	_, strip, err := t.readStrip(ctx)
	if err != nil {
		return api.Picture{}, err
	}
	var tabs []model.Tab
	if r.Tab == 0 && r.Session != "" && len(strip.Of(r.Session)) == 0 {
		tabs, _ = t.Private(ctx, r.Session)
	}
	if len(tabs) == 0 {
		if tabs, err = namedOne(strip, r.Session, r.Tab, t.Current(r.Session)); err != nil {
			return api.Picture{}, err
		}
	}
	if tabs[0].Session() == "" {
		return api.Picture{}, fmt.Errorf("tab %d is the person's, and only a session's tab is ever pictured", tabs[0].ID)
	}
	format := "png"
	if r.JPEG {
		format = "jpeg"
	}
	picture, err := t.Gateway.Screenshot(ctx, tabs[0], format)
	return api.Picture{Picture: picture}, err
}

func (t *Tabs) upload(_ context.Context, r api.Upload) error {
	if err := t.Gateway.CheckUpload(r.Path); err != nil {
		t.Feed.Record(activity.Blocked(r.Session, 0, r.Path, err.Error()))
		return err
	}
	if !r.DryRun {
		tab, _ := t.Browser.Snapshot.Get().Strip.Tab(r.Tab)
		t.Feed.Record(activity.Uploaded(r.Session, tab.ID, tab.URL, r.Path))
	}
	return nil
}

// Private lists a session's private tabs, or all if it is "". They are in no strip, and so have no id.
func (t *Tabs) Private(ctx context.Context, session string) (tabs []model.Tab, failures error) {
	ctx, cancel := context.WithTimeout(ctx, privateTimeout)
	defer cancel()
	for _, name := range slices.Sorted(maps.Keys(t.Gateway.Private.Counts())) {
		if session != "" && session != name {
			continue
		}
		pages, err := t.Gateway.Private.Tabs(ctx, name)
		for _, page := range pages {
			group := model.Group{Title: model.Title(name), Color: "yellow"}
			tabs = append(tabs, model.Tab{Target: page.ID, Title: page.Title, URL: page.URL, Group: group, Origin: model.Private})
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("the private Chrome of session %q does not answer: %w", name, err))
		}
	}
	return tabs, failures
}

// named finds a tab, which must be the session's if one is named too, or else all of the session's.
func named(strip model.Strip, session string, id int) ([]model.Tab, error) {
	switch tab, open := strip.Tab(id); {
	case id == 0 && session == "":
		return nil, errors.New("name a tab or a session")
	case id == 0:
		return strip.Of(session), nil
	case !open:
		return nil, fmt.Errorf("there is no tab %d: `tabwarden tabs` lists them", id)
	case session != "" && tab.Session() != session:
		return nil, fmt.Errorf("tab %d does not belong to session %q", tab.ID, session)
	default:
		return []model.Tab{tab}, nil
	}
}

// namedOne is named, but of several tabs it takes the preferred one, or else the first.
func namedOne(strip model.Strip, session string, id, preferred int) ([]model.Tab, error) {
	tabs, err := named(strip, session, id)
	if err != nil {
		return nil, err
	} else if len(tabs) == 0 {
		return nil, fmt.Errorf("session %q has no tabs", session)
	}
	at := max(0, slices.IndexFunc(tabs, func(tab model.Tab) bool { return tab.ID == preferred }))
	return tabs[at : at+1], nil
}
