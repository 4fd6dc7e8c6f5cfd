package gateway

import (
	"context"
	"maps"
	"slices"

	"tabwarden/chrome/cdp"
)

// Chrome has two targets for each tab: the page, which the extension knows, and the "tab" around
// it, which Puppeteer attaches to. Only attaching to the outer one shows which page it holds.

// tabAround finds the tab target around an owned page.
func (k *keeper) tabAround(ctx context.Context, v view, page string) (string, error) {
	k.pairing.Lock()
	defer k.pairing.Unlock()
	for outer, inner := range k.pages {
		if inner == page {
			return outer, nil
		}
	}
	tabs, err := k.chrome.Targets(ctx, "tab")
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(k.pages, func(outer, _ string) bool {
		return !slices.ContainsFunc(tabs, func(tab cdp.Target) bool { return tab.ID == outer })
	})
	unlikelihood := func(tab cdp.Target) int {
		switch {
		case k.pages[tab.ID] != "":
			return 2
		case tab.URL != v.byTarget[page].URL:
			return 1
		}
		return 0
	}
	slices.SortFunc(tabs, func(a, b cdp.Target) int { return unlikelihood(a) - unlikelihood(b) })
	for _, tab := range tabs {
		if k.lookInside(ctx, tab.ID) == page {
			return tab.ID, nil
		}
	}
	return "", errNoTarget
}

// pageIn finds the page inside a tab target.
func (k *keeper) pageIn(ctx context.Context, tab string) string {
	k.pairing.Lock()
	defer k.pairing.Unlock()
	if page := k.pages[tab]; page != "" {
		return page
	}
	return k.lookInside(ctx, tab)
}

func (k *keeper) lookInside(ctx context.Context, tab string) string {
	found := make(chan string, 1)
	session, leave, err := k.visit(tab, func(m cdp.Message) {
		info := cdp.Params[struct{ TargetInfo cdp.Target }](m).TargetInfo
		if info.Type == "page" && info.Subtype == "" && len(found) == 0 {
			found <- info.ID
		}
	})
	if err != nil {
		return ""
	}
	defer leave()
	_ = k.chrome.Call(ctx, session, "Target.setAutoAttach", cdp.Object{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true}, nil)
	if len(found) == 0 {
		return ""
	}
	k.pages[tab] = <-found
	return k.pages[tab]
}
