package gate0

import (
	"context"
	"errors"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// Page is the state of a tab's document.
type Page string

// Only Loaded and Loading are committed, live documents.
const (
	Loaded   Page = ""
	Loading  Page = "loading"  // it is there, and is still fetching its parts
	Pending  Page = "pending"  // the tab is on its way to an address
	Unloaded Page = "unloaded" // discarded, or restored and not yet shown
	Failed   Page = "failed"   // Chrome's own error page
	Crashed  Page = "crashed"
)

// loadTimeout is how long a new page gets to finish loading, since its scripts may yet send it
// elsewhere. Some pages never finish.
const loadTimeout = 2 * time.Second

func (p Page) live() bool { return p == Loaded || p == Loading }

// changing says whether the tab's address or title may be about to change by itself.
func (p Page) changing() bool { return p == Loading || p == Pending }

func checkPage(facts Facts, tab model.Tab) finding {
	page := facts.Pages[tab.ID]
	if page.live() {
		return allWell
	}
	trouble := "is not loaded: reload it"
	switch page {
	case Pending:
		trouble = "has not arrived: see to the site, or raise --timeout"
	case Failed:
		trouble = "failed to load, and Chrome shows an error: see to the site or the network"
	case Crashed:
		trouble = "has crashed: reload it"
	}
	return found(proof.PageNotReady, "the page %q (%s) %s", safeAddress(tab.URL), locate(facts.Strip, tab).Place(), trouble)
}

// An arrival follows a new tab's page until it has settled.
type arrival struct{ committed time.Time }

func (a *arrival) underway(page Page) bool {
	if page != Loading {
		a.committed = time.Time{}
		return page == Pending || page == Unloaded
	}
	if a.committed.IsZero() {
		a.committed = time.Now()
	}
	return time.Since(a.committed) < loadTimeout
}

// AwaitPage waits until a new tab shows a live page, at whatever address, and returns the tab.
func AwaitPage(ctx context.Context, look func(context.Context) (Facts, error), tabID int, timeout time.Duration) (model.Tab, error) {
	giveUp := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, giveUp.Add(grace))
	defer cancel()
	for page := new(arrival); ; pause(ctx) {
		facts, err := look(ctx)
		tab, open := facts.Strip.Tab(tabID)
		switch {
		case err != nil:
			return tab, err
		case facts.Fault != "":
			return tab, errors.New(facts.Detail)
		case !open || tab.Session() == "":
			return tab, errors.New("the new tab was closed or taken back before its page arrived")
		case page.underway(facts.Pages[tabID]) && time.Now().Before(giveUp):
			continue
		}
		if outcome := checkPage(facts, tab); !outcome.ok() {
			return tab, errors.New(outcome.message)
		}
		return tab, nil
	}
}
