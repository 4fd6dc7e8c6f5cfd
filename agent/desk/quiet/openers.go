package quiet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"tabwarden/chrome/cdp"
)

// maxOpenings is how many opened links are remembered.
const maxOpenings = 1000

// OpenerOf names the page that opened a target. Chrome does not, for a link that was opened quietly.
func (g *Guard) OpenerOf(target cdp.Target) string {
	return cmp.Or(target.Opener, g.openings.openerOf(target.ID))
}

// MayHaveOpened says whether a page that Chrome has only just made may be a link that is being
// opened quietly. After CatchUp, OpenerOf can tell.
func (g *Guard) MayHaveOpened(page string) bool { return g.openings.mayBe(page) }

// CatchUp returns once the guard has heard all that Chrome has said so far.
func (g *Guard) CatchUp(ctx context.Context) error {
	return g.conn.Load().Call(ctx, "", "Browser.getVersion", nil, nil)
}

// openings pairs the links that are opened quietly with the pages that they become. A new page has
// no address yet, but Chrome makes it straight after it reports a frame's request for one. Whose
// the tab is never depends on this: the extension decides that.
type openings struct {
	mu       sync.Mutex
	underWay []*opening
	asked    []*opening // those of them that Chrome has been asked for, in that order
	opened   []*opening
}

type opening struct{ opener, page string }

// begin is for a link that a page is about to open. It counts until end is called.
func (o *openings) begin(opener string) (link *opening, end func()) {
	link = &opening{opener: opener}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.underWay = append(o.underWay, link)
	return link, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		isLink := func(other *opening) bool { return other == link }
		o.underWay, o.asked = slices.DeleteFunc(o.underWay, isLink), slices.DeleteFunc(o.asked, isLink)
	}
}

// requested is for a page's asking Chrome for a new tab. It says whether that is one of these links.
func (o *openings) requested(opener string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, link := range o.underWay {
		if link.opener == opener && link.page == "" && !slices.Contains(o.asked, link) {
			o.asked = append(o.asked, link)
			return true
		}
	}
	return false
}

// created is for a new page that has no opener of its own.
func (o *openings) created(page string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.asked) > 0 {
		link := o.asked[0]
		link.page, o.asked = page, o.asked[1:]
		o.opened = append(o.opened[max(0, len(o.opened)-maxOpenings+1):], link)
	}
}

func (o *openings) pageOf(link *opening) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return link.page
}

func (o *openings) mayBe(page string) bool {
	o.mu.Lock()
	busy := len(o.underWay) > 0
	o.mu.Unlock()
	return busy || o.openerOf(page) != ""
}

func (o *openings) openerOf(page string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, link := range o.opened {
		if link.page == page {
			return link.opener
		}
	}
	return ""
}
