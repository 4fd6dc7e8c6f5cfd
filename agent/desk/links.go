package desk

import "context"

// quietPopups lets the guard have the links that it opens held like any other popup.
type quietPopups struct{ *Keeper }

// Restart reloads a page that has yet to load, which keeps its referrer and who began it. This is not
// done in the hold's own DevTools session, where a reload would switch the debugger's pauses off.
func (k quietPopups) Restart(ctx context.Context, page string) error {
	visit, err := k.link.Visit(ctx, page, nil)
	if err != nil {
		return err
	}
	defer visit.Leave()
	visit.Send("Page.reload", nil) // Chrome answers this only once the page is there.
	return k.link.Call(ctx, "Browser.getVersion", nil, nil)
}

// AwaitSetUp returns once a page is no longer kept from loading.
func (k quietPopups) AwaitSetUp(ctx context.Context, page string) {
	if k.Popups.link.Call(ctx, "Browser.getVersion", nil, nil) != nil { // By its answer, the hold has begun.
		return
	}
	if hold := k.Popups.Held(page); hold != nil {
		hold.mayLoad.Await(ctx, func(may bool) bool { return may })
	}
}
