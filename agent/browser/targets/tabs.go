package targets

import (
	"context"
	"errors"
	"slices"
	"sync"

	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

// Chrome has two targets for each tab: the page, which the extension knows, and the "tab" around
// it, which Puppeteer attaches to. Only attaching to the outer one shows which page it holds.

// tabPages remembers the page inside each tab target that has been looked into.
type tabPages struct{ sync.Map }

func (p *tabPages) of(tab string) string {
	page, _ := p.Load(tab)
	text, _ := page.(string)
	return text
}

// TabAround finds the tab target around a tab's page.
func (x *Index) TabAround(ctx context.Context, tab model.Tab) (string, error) {
	for outer, page := range x.pages.Range {
		if page == tab.Target {
			return outer.(string), nil
		}
	}
	var all struct{ TargetInfos []cdp.Target }
	if err := x.link.Call(ctx, "Target.getTargets", cdp.Object{"filter": Only("tab")}, &all); err != nil {
		return "", err
	}
	unlikelihood := map[string]int{}
	for _, outer := range all.TargetInfos {
		switch page := x.pages.of(outer.ID); {
		case page != "" && page != tab.Target:
			unlikelihood[outer.ID] = 2
		case outer.URL != tab.URL:
			unlikelihood[outer.ID] = 1
		default:
			unlikelihood[outer.ID] = 0
		}
	}
	for outer := range x.pages.Range {
		if _, open := unlikelihood[outer.(string)]; !open {
			x.pages.Delete(outer)
		}
	}
	slices.SortStableFunc(all.TargetInfos, func(a, b cdp.Target) int { return unlikelihood[a.ID] - unlikelihood[b.ID] })
	for _, outer := range all.TargetInfos {
		if x.lookInside(ctx, outer.ID) == tab.Target {
			return outer.ID, nil
		}
	}
	return "", errors.New("no tab holds that page")
}

// pageIn finds the page inside a tab target, or returns "".
func (x *Index) pageIn(ctx context.Context, tab string) string {
	if page := x.pages.of(tab); page != "" {
		return page
	}
	return x.lookInside(ctx, tab)
}

func (x *Index) lookInside(ctx context.Context, tab string) string {
	found := make(chan string, 1)
	visit, err := x.link.Visit(ctx, tab, func(event cdp.Message) {
		info := cdp.Params[struct{ TargetInfo cdp.Target }](event).TargetInfo
		if info.Type == "page" && info.Subtype == "" && len(found) == 0 {
			found <- info.ID
		}
	})
	if err != nil {
		return "" // It has just closed.
	}
	defer visit.Leave()
	if visit.Call("Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true}, nil) != nil || len(found) == 0 {
		return ""
	}
	page := <-found
	x.pages.Store(tab, page)
	return page
}
