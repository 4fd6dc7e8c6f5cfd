package quiet

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	questionDelay = 10 * time.Second // how long Chrome may take to put a question up, once it has a reason to
	overdue       = time.Second      // less than any request has waited, by the time that the extension reports it
)

var errCovered = errors.New("that did not reach the page, because Chrome is asking the person something in this tab: " +
	"ask them to answer, or go on in a new tab")

// Raised deals with a question that a request raises in a session's tab: see extension/src/questions.js.
// It says whether the tab is behind, and so must do without an answer.
func (g *Guard) Raised(id int, what, url string) (behind bool) {
	t := g.tabs.Get()[id]
	behind = t != nil && t.state.Get().Behind
	local := what == "local-network" || what == "loopback-network"
	// A question for a permission leaves the page in use, and we have no way to take one about an app away.
	if what == "app" || !local && !behind {
		g.questioned.Store(id, time.Now())
	}
	switch {
	case !behind:
	case local:
		go g.checkHeld(t, what, url)
	case what == "certificate":
		g.stopping(t, what)
		go g.endCertificate(t, url)
	default:
		g.wanted(t, what)
	}
	return behind
}

// endCertificate ends the request that waits for a certificate, and so its question. url is "" for the page itself.
func (g *Guard) endCertificate(t *tab, url string) {
	if g.doWithout(t, folderOf(url)) {
		return
	}
	for _, p := range g.parts.Range {
		if p := p.(*part); p.tab == t && p.top {
			p.send("Page.stopLoading", nil)
		}
	}
}

// checkHeld tells a request that waits for a permission from one that is merely slow. In a page that is
// in use it waits on, and only the scripts that may be waiting for it are ended.
func (g *Guard) checkHeld(t *tab, permission, url string) {
	since := time.Now().Add(-overdue)
	if top, _ := t.splitFrames(); len(top) > 0 {
		if held, _ := ask[bool](t.ctx, top[0], "held", permission, url); held {
			g.wanted(t, "local-network")
			g.host.EndScripts(t.id, since, errors.New("the page wanted "+wants["local-network"]))
			g.doWithout(t, serverOf(url))
		}
	}
}

// Uncovered is for a key, a click or a touch. It fails while one of Chrome's questions covers a tab,
// since Chrome then drops all input and reports success.
func (g *Guard) Uncovered(ctx context.Context, id int) error {
	since, questioned := g.questioned.Load(id)
	if !questioned {
		return nil
	}
	t := g.behind(ctx, id)
	if t == nil {
		return nil
	}
	g.learnFrames(ctx)
	arrived, sure := t.probe(ctx)
	if sure && !arrived { // A tab that has only just been attached to can miss one.
		arrived, sure = t.probe(ctx)
	}
	switch {
	case sure && !arrived:
		return errCovered
	case arrived && time.Since(since.(time.Time)) > questionDelay:
		g.questioned.CompareAndDelete(id, since)
	}
	return nil
}

// probe sends a key that the page never sees. A page that is busy or between documents leaves it unsure.
func (t *tab) probe(ctx context.Context) (arrived, sure bool) {
	start := time.Now().UnixMilli()
	top, _ := t.splitFrames()
	ctx, cancel := context.WithTimeout(ctx, framePatience)
	defer cancel()
	if len(top) == 0 || t.conn.Call(ctx, top[0].session, "Input.dispatchKeyEvent", cdp.Object{"type": "keyUp", "key": "F24"}, nil) != nil {
		return false, false
	}
	answers := askAll[string](ctx, t.allFrames(), "probed", start)
	return slices.Contains(answers, "yes"), !slices.Contains(answers, "")
}
