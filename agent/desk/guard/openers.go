package guard

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

// maxOpened is how many opened links are remembered.
const maxOpened = 1000

// OpenerOf names the page that opened a target. Chrome does not, for a link that was opened behind.
func (g *Guard) OpenerOf(target cdp.Target) string {
	return cmp.Or(target.Opener, g.openings.openerOf(target.ID))
}

// MayHaveOpened says whether a page that Chrome has only just made may be such a link's. After CatchUp,
// OpenerOf can tell.
func (g *Guard) MayHaveOpened(page string) bool {
	g.openings.mu.Lock()
	busy := len(g.openings.expected)+len(g.openings.asked) > 0
	g.openings.mu.Unlock()
	return busy || g.openings.find(page) != nil
}

// opening is a link or form that is being opened behind.
type opening struct {
	opener  string
	session string                        // the DevTools session that holds its request
	page    latest.Value[string]          // that it has become
	request latest.Value[json.RawMessage] // once that is held
}

// openings pairs links with the pages that they become. A new page has no address yet, but Chrome makes it
// straight after it reports a frame's request for one. Whose the tab is never depends on this: the
// extension decides that.
type openings struct {
	mu                      sync.Mutex
	expected, asked, opened []*opening
}

// begin is for a link that a page is about to open, in place of any earlier one.
func (all *openings) begin(opener, session string) *opening {
	o := &opening{opener: opener, session: session}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.expected = slices.Insert(all.expected, 0, o)
	return o
}

func (all *openings) end(o *opening) {
	all.mu.Lock()
	defer all.mu.Unlock()
	is := func(other *opening) bool { return other == o }
	all.expected, all.asked = slices.DeleteFunc(all.expected, is), slices.DeleteFunc(all.asked, is)
}

// requested is for a page's asking Chrome for a new tab. It says whether that is one of these links.
func (all *openings) requested(opener string) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	at := slices.IndexFunc(all.expected, func(o *opening) bool { return o.opener == opener })
	if at >= 0 {
		all.asked = append(all.asked, all.expected[at])
		all.expected = slices.Delete(all.expected, at, at+1)
	}
	return at >= 0
}

// created is for a new page that has no opener of its own.
func (all *openings) created(page string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.asked) > 0 {
		all.asked[0].page.Set(page)
		all.opened = append(all.opened[max(0, len(all.opened)-maxOpened+1):], all.asked[0])
		all.asked = all.asked[1:]
	}
}

func (all *openings) find(page string) *opening {
	all.mu.Lock()
	defer all.mu.Unlock()
	if at := slices.IndexFunc(all.opened, func(o *opening) bool { return o.page.Get() == page }); at >= 0 {
		return all.opened[at]
	}
	return nil
}

func (all *openings) openerOf(page string) string {
	if o := all.find(page); o != nil {
		return o.opener
	}
	return ""
}
