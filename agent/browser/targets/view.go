package targets

import (
	"context"
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"tabwarden/agent/model"
)

// Kind is what a target is part of.
type Kind int

// The kinds.
const (
	Nothing Kind = iota // that a client may know of
	Browser
	Tab     // as its page, a frame, a dedicated worker, or the target around them
	Worker  // a site's service worker or shared worker, which is in no tab
	Private // anything in a session's private Chrome, which no View has a say in
)

// Place is what a target is part of. The zero Place is nothing, and no session may use it.
type Place struct {
	Kind   Kind
	Tab    int    // of a Tab
	Worker string // the target of a Worker
}

// InTab is the Place of all that is part of a tab.
func InTab(id int) Place { return Place{Kind: Tab, Tab: id} }

// Extension is the running extension. A command that edits the strip returns only after the Index
// has been given the strip that it left.
type Extension interface {
	// OpenOnce opens a tab behind, in a session's group. A ticket gets one tab, however often it is shown.
	OpenOnce(ctx context.Context, ticket, session, url string) (model.Tab, error)
	// Do runs a command, and decodes its value unless that is nil.
	Do(ctx context.Context, value any, command string, args ...any) error
	// Listen has all that it tells of one kind passed to hear, which must not wait for a command.
	Listen(kind string, hear func(json.RawMessage))
	// BrowserContext is the id of the profile that it runs in.
	BrowserContext() string
}

// View is who owns what at one moment. It has nothing of the person's, and never changes. In the
// zero View ownership is unknown, and nothing is anyone's.
type View struct {
	Extension Extension // nil while ownership is unknown

	tabs      map[int]model.Tab
	owners    map[int]string
	byPage    map[string]int
	bySession map[string][]model.Tab
	workers   map[string]SiteWorker // by target

	browserPages map[string]string // by target; the strip has a tab's address up to a second late
}

func viewOf(strip model.Strip, extension Extension) View {
	v := View{Extension: extension, tabs: map[int]model.Tab{}, owners: map[int]string{}, byPage: map[string]int{}, bySession: map[string][]model.Tab{}}
	for _, tab := range strip.Tabs {
		if session := tab.Session(); session != "" && tab.Target != "" {
			v.tabs[tab.ID], v.owners[tab.ID], v.byPage[tab.Target] = tab, session, tab.ID
			v.bySession[session] = append(v.bySession[session], tab)
		}
	}
	return v
}

// Known says whether ownership is known.
func (v View) Known() bool { return v.Extension != nil }

// Owner names the session that a place belongs to, or "".
func (v View) Owner(p Place) string {
	switch p.Kind {
	case Tab:
		return v.owners[p.Tab]
	case Worker:
		return v.workers[p.Worker].Session
	}
	return ""
}

// Admits says whether a session may use a place.
func (v View) Admits(session string, p Place) bool {
	return v.Known() && session != "" && (p.Kind == Browser || v.Owner(p) == session)
}

// Tab is a session's tab, or the zero Tab.
func (v View) Tab(id int) model.Tab { return v.tabs[id] }

// BrowserPage is the address of a page or a frame if that is one of Chrome's own or an extension's, or else "".
func (v View) BrowserPage(target string) string { return v.browserPages[target] }

// Sessions lists those that have tabs.
func (v View) Sessions() []string { return slices.Collect(maps.Keys(v.bySession)) }

// Tabs lists a session's tabs, in the strip's order.
func (v View) Tabs(session string) []model.Tab { return v.bySession[session] }

// All yields the tabs of every session.
func (v View) All() iter.Seq[model.Tab] { return maps.Values(v.tabs) }

// Workers lists the workers of the sites that a session alone is using.
func (v View) Workers(session string) []SiteWorker {
	var own []SiteWorker
	for _, target := range slices.Sorted(maps.Keys(v.workers)) {
		if v.workers[target].Session == session {
			own = append(own, v.workers[target])
		}
	}
	return own
}

// SameFor says whether a session has the same tabs, pages and workers in another view.
func (v View) SameFor(session string, other View) bool {
	samePage := func(a, b model.Tab) bool { return a.ID == b.ID && a.Target == b.Target }
	return v.Known() == other.Known() && slices.EqualFunc(v.Tabs(session), other.Tabs(session), samePage) &&
		slices.Equal(v.Workers(session), other.Workers(session))
}

// PlaceOf places a session's page or a site's worker, by its target. Index.Locate places any target.
func (v View) PlaceOf(target string) Place {
	if tab, owned := v.byPage[target]; owned {
		return InTab(tab)
	}
	if _, owned := v.workers[target]; owned {
		return Place{Kind: Worker, Worker: target}
	}
	return Place{}
}
