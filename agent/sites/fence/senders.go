package fence

import (
	"context"
	"strings"
	"sync"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/chrome/cdp"
	"time"
)

// closedLinger is how long a closed tab's requests are still known for its session's, such as those of its last moment.
const closedLinger = time.Minute

// senders tells whose a paused request in the shared Chrome is, from the frame that Chrome names.
type senders struct {
	index *targets.Index
	judge Judge
	last  latest.Value[targets.View] // in which ownership was known
	had   sync.Map                   // the session of each page that has just left one, by target
}

func (s *senders) serve(ctx context.Context) {
	for v := range s.index.View.Follow(ctx) {
		if !v.Known() {
			continue
		}
		for tab := range s.last.Get().All() {
			if v.Owner(v.PlaceOf(tab.Target)) == "" {
				s.had.Store(tab.Target, tab.Session())
				time.AfterFunc(closedLinger, func() { s.had.Delete(tab.Target) })
			}
		}
		s.last.Set(v)
	}
}

func (s *senders) view() targets.View {
	if v := s.index.View.Get(); v.Known() {
		return v
	}
	return s.last.Get()
}

func (s *senders) of(ctx context.Context, frame string) sender {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	v := s.view()
	if place := v.PlaceOf(frame); v.Owner(place) != "" {
		return s.at(v, place)
	}
	target, err := s.index.Describe(ctx, frame)
	if session, had := s.had.Load(frame); had && err != nil {
		return sender{session: session.(string), page: frame}
	}
	if extension := s.index.View.Get().Extension; extension != nil { // The tab may be so new that it has no owner yet.
		_ = extension.Do(ctx, nil, "placeNewTabs") // Without it, the last view must do.
		v = s.view()
	}
	switch {
	case err != nil:
		return s.at(v, s.around(ctx, v, frame))
	case target.Type == "shared_worker": // It serves every tab of its site, and cannot be bypassed as a service worker is.
		for tab := range v.All() {
			if web.WholeSiteOf(tab.URL) == web.WholeSiteOf(target.URL) && s.judge.Rules.Get().SitesOf(tab.Session()).Confirms(tab.URL) {
				return s.at(v, targets.InTab(tab.ID))
			}
		}
	}
	return s.at(v, s.index.Locate(ctx, v, target.Target))
}

func (s *senders) at(v targets.View, place targets.Place) sender {
	from := sender{session: v.Owner(place), tab: place.Tab, page: v.Tab(place.Tab).Target}
	if place.Kind == targets.Tab {
		from.lasts = func(ctx context.Context) (context.Context, context.CancelFunc) {
			return s.index.View.While(ctx, func(now targets.View) bool { return !now.Known() || now.Owner(place) == from.session })
		}
	}
	return from
}

// around finds the session's tab that has a frame which is no target. This call is one that Chrome answers
// by itself, so a page that is busy or waits for that very request does not delay it.
func (s *senders) around(ctx context.Context, v targets.View, frame string) targets.Place {
	for tab := range v.All() {
		if s.judge.Rules.Get().SitesOf(tab.Session()).Empty() {
			continue
		}
		visit, err := s.index.Link().Visit(ctx, tab.Target, nil)
		if err != nil {
			continue // It has closed.
		}
		err = visit.Call("Storage.getStorageKey", cdp.Object{"frameId": frame}, nil)
		visit.Leave()
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), "frame not found") {
			return targets.InTab(tab.ID)
		}
	}
	return targets.Place{}
}
