// Package targets knows what each target of one Chrome is part of, and whose that is.
package targets

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

// Index is one Chrome's targets.
type Index struct {
	View latest.Value[View]
	// OnVisit, if set before use, gets each new address of a session's tab. One that it does not take is offered again.
	OnVisit func(session string, tab int, address string) (taken bool)

	link   *link.Link
	pages  tabPages
	mu     sync.Mutex // guards census, and makes views follow each other in order
	census census
	visits visits
}

// NewIndex returns the index of a Chrome. Ownership is unknown until SetStrip.
func NewIndex(chrome *cdp.Conn) *Index {
	x := &Index{census: census{targets: map[string]counted{}}, visits: visits{now: map[string]string{}}}
	x.link = &link.Link{Name: "targets", Chrome: chrome, Prepare: x.startCensus, OnEvent: x.noteTarget, OnLoss: x.endCensus}
	return x
}

func (*Index) String() string { return "the index of targets" }

// Serve keeps the index up to date until ctx ends.
func (x *Index) Serve(ctx context.Context) error {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { x.followArrivals(ctx) })
	return link.Keep(ctx, x.link)
}

// Link is the index's own connection to Chrome.
func (x *Index) Link() *link.Link { return x.link }

// SetStrip says who owns which tab.
func (x *Index) SetStrip(strip model.Strip, extension Extension) {
	next := viewOf(strip, extension)
	defer x.noteOwners(next)
	x.mu.Lock()
	defer x.mu.Unlock()
	next.workers, next.browserPages = x.census.workers(next), x.census.browserPages()
	x.View.Set(next)
}

// ForgetStrip says that ownership is unknown.
func (x *Index) ForgetStrip() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.View.Set(View{})
}

// Known waits until ownership is known. It returns the zero View if ctx ends first.
func (x *Index) Known(ctx context.Context) View {
	if v := x.View.Get(); v.Known() {
		return v
	}
	if v, known := x.View.Await(ctx, View.Known); known {
		return v
	}
	return View{}
}

// Info is what Chrome says about a target, both decoded and as it came.
type Info struct {
	cdp.Target
	Raw json.RawMessage
}

// UnmarshalJSON reads the protocol's TargetInfo.
func (i *Info) UnmarshalJSON(raw []byte) error {
	i.Raw = append(json.RawMessage{}, raw...)
	return json.Unmarshal(raw, &i.Target)
}

// MarshalJSON writes the TargetInfo as it came.
func (i Info) MarshalJSON() ([]byte, error) { return i.Raw, nil }

// Describe asks Chrome about a target.
func (x *Index) Describe(ctx context.Context, target string) (Info, error) {
	var result struct{ TargetInfo Info }
	err := x.link.Call(ctx, "Target.getTargetInfo", cdp.Object{"targetId": cmp.Or(target, "none")}, &result)
	return result.TargetInfo, err
}

// Locate places any target. That of the person's is nothing.
func (x *Index) Locate(ctx context.Context, v View, target cdp.Target) Place {
	switch target.Type {
	case "browser":
		return Place{Kind: Browser}
	case "tab":
		return v.PlaceOf(x.pageIn(ctx, target.ID))
	case "iframe", "worker":
		if parent, err := x.Describe(ctx, parentOf(target)); err == nil && parent.Type != "browser" {
			return x.Locate(ctx, v, parent.Target)
		}
	}
	return v.PlaceOf(target.ID)
}

func parentOf(target cdp.Target) string { return cmp.Or(target.Parent, target.ParentFrame) }

// Located is a target with its place.
type Located struct {
	Info
	Place Place
}

// Of lists a session's targets that pass a filter.
func (x *Index) Of(ctx context.Context, v View, session string, filter Filter) ([]Located, error) {
	var all struct{ TargetInfos []Info }
	if err := x.link.Call(ctx, "Target.getTargets", cdp.Object{"filter": filter.OrDefault()}, &all); err != nil {
		return nil, err
	}
	var owned []Located
	for _, info := range all.TargetInfos {
		if place := x.Locate(ctx, v, info.Target); v.Owner(place) == session {
			owned = append(owned, Located{info, place})
		}
	}
	return owned, ctx.Err()
}
