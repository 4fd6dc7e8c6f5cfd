package quiet

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// maxRefusals bounds how often one page is loaded again.
const maxRefusals = 3

// loading is what it takes to load a page again, less the parts that wait for the person. Chrome cannot
// end one request alone, and a page that is stopped never fires the load event that its client awaits.
type loading struct {
	answered   string   // the address of the top frame's latest request, if that was a GET
	repeatable bool     // the page came from that GET
	again      bool     // the next page is this one, loaded again by us
	refused    []string // how the addresses begin that it must do without
}

// answer is for the top frame's getting an answer, which may become its page.
func (l *loading) answer(method, address string) {
	if l.answered = ""; method == http.MethodGet {
		l.answered = address
	}
}

// arrived is for a new page in the top frame.
func (l *loading) arrived(address string) {
	next := loading{repeatable: address == l.answered}
	if l.again {
		next.refused = l.refused
	}
	*l = next
}

// refuse says whether the page is worth loading again without some addresses, and notes them if so.
func (l *loading) refuse(prefix string) bool {
	if !l.repeatable || l.answered != "" || l.again || len(l.refused) >= maxRefusals || slices.Contains(l.refused, prefix) {
		return false
	}
	l.again, l.refused = true, append(l.refused, prefix)
	return true
}

// doWithout has a page that is still loading do without some addresses, and says whether it is loaded again for that.
func (g *Guard) doWithout(t *tab, prefix string) (again bool) {
	if prefix == "" {
		return false
	}
	if again = g.loadWithout(t, prefix); !again {
		askAll[any](t.ctx, t.allFrames(), "abandon", prefix)
	}
	return again
}

// loadWithout loads a page again without some addresses, if it has nothing to lose. It says whether it has.
func (g *Guard) loadWithout(t *tab, prefix string) (again bool) {
	top, _ := t.splitFrames()
	if len(top) == 0 || slices.Contains(askAll[bool](t.ctx, t.allFrames(), "fresh"), false) || t.question(t.ctx) != nil {
		return false
	}
	if t.edit(func() { again = t.loading.refuse(prefix) }); again {
		g.Ready(t.ctx, t.id)
		top[0].send("Page.reload", nil)
	}
	return again
}

// serverOf returns what all the addresses of a server begin with.
func serverOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host + "/"
}

// folderOf returns what all the addresses beside one begin with.
func folderOf(address string) string { return address[:strings.LastIndex(address, "/")+1] }
