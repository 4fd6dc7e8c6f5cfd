package quiet

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/chrome/cdp"
)

// questionDelay is how long Chrome may take to put a question up, once it has a reason to.
const questionDelay = 10 * time.Second

var errCovered = errors.New("that did not reach the page, because Chrome is asking the person something in this tab: " +
	"ask them to answer, or go on in a new tab")

// Raised deals with a question that a request raises in a session's tab: see extension/src/questions.js.
// It says whether the tab is behind, and so must do without an answer.
func (g *Guard) Raised(ctx context.Context, id int, what string) (behind bool) {
	t := g.tabs.Get()[id]
	behind = t != nil && t.state.Get().Behind
	// Of these, only a password's question can be taken away, and only one for a permission leaves the page in use.
	if what == "app" || what == "password" && !behind {
		g.questioned.Store(id, time.Now())
	}
	if !behind {
		return false
	}
	if what == "local-network" || what == "loopback-network" {
		if top, _ := t.splitFrames(); !slices.Contains(askAll[bool](ctx, top, "undecided", what), true) {
			return true // The request is merely slow.
		}
		what = "local-network"
	}
	g.wanted(t, what)
	return true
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
	switch arrived, sure := t.probe(ctx); {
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
