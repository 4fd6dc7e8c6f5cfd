package quiet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabwarden/chrome/cdp"
)

// leaveQuestion is asked with confirm(), which unlike the real question stays in its tab.
const leaveQuestion = "Leave site? Changes that you made may not be saved."

// actReach is how long after a client's call the real question is taken for that call's doing.
const actReach = 2 * time.Second

var errStayed = errors.New(`net::ERR_ABORTED: the page has unsaved changes, and its "Leave site?" was answered with no`)

// IsLeaveQuestion says whether a dialog stands for "Leave site?", so that clients should see a
// beforeunload dialog.
func IsLeaveQuestion(kind, message string) bool { return kind == "confirm" && message == leaveQuestion }

// Question asks a tab's clients "Leave site?", and waits for as long as they take. It fails unless
// they say yes. A nil Question means that no frame objects.
type Question func(context.Context) error

// BeforeNavigate is for Page.navigate. Only a tab's top frame is asked about.
func (g *Guard) BeforeNavigate(ctx context.Context, id int, frameID, url string) (Question, error) {
	t := g.acting(ctx, id)
	switch {
	case t == nil:
		return nil, nil
	case opensApp(url):
		g.wanted(t, "app")
		return nil, errors.New("that address would open another app, which a tab that is behind may not do: ask the person")
	case frameID != t.page, strings.HasPrefix(strings.ToLower(url), "javascript:"), t.staysFor(ctx, url):
		return nil, nil
	}
	return t.question(ctx), nil
}

// BeforeTraversal is for Page.navigateToHistoryEntry.
func (g *Guard) BeforeTraversal(ctx context.Context, id, entryID int) Question {
	t := g.acting(ctx, id)
	if t == nil {
		return nil
	}
	for _, entry := range t.history(ctx).Entries {
		if entry.ID == entryID && !t.askTop(ctx, "staysForEntry", entry.URL) {
			return t.question(ctx)
		}
	}
	return nil
}

// BeforeUnload is for Page.reload and Page.close.
func (g *Guard) BeforeUnload(ctx context.Context, id int) Question {
	if t := g.acting(ctx, id); t != nil {
		return t.question(ctx)
	}
	return nil
}

// noteListener is for a frame that listens for being left. mayObject says that its parent cannot ask it, and that it has been used.
func (f frame) noteListener(mayObject bool) {
	f.tab.edit(func() {
		if i := slices.IndexFunc(f.tab.frames, f.is); i >= 0 {
			known := &f.tab.frames[i]
			known.listens, known.mayObject = true, known.mayObject || mayObject
		}
	})
}

// askToLeave tells a frame whether it may go on with a navigation that it has postponed: its own, or
// with pageTo the whole page's. See world/leave.js.
func (f frame) askToLeave(pageTo string) {
	t, leaving := f.tab, []frame{f}
	if t.staysFor(t.ctx, pageTo) {
		leaving = nil
	} else if f.isTop() || pageTo != "" {
		leaving = t.allFrames()
	}
	if question := t.questionFor(t.ctx, leaving); question != nil {
		go func() { f.tell("leave", question(t.ctx) == nil) }() // The client's answer is a call too, so the tab must be free for it.
	} else {
		f.tell("leave", true)
	}
}

// staysFor says whether an address is only another place in the tab's page.
func (t *tab) staysFor(ctx context.Context, url string) bool {
	return strings.Contains(url, "#") && t.askTop(ctx, "staysFor", url)
}

func (t *tab) question(ctx context.Context) Question { return t.questionFor(ctx, t.allFrames()) }

// questionFor finds out whether any of some frames objects to being left. See page/leave.js.
func (t *tab) questionFor(ctx context.Context, frames []frame) Question {
	if !slices.Contains(askAll[bool](ctx, frames, "ask", "objects"), true) {
		return nil
	}
	return func(ctx context.Context) error { return t.confirmLeaving(ctx, frames) }
}

// confirmLeaving puts the question, and if the answer is yes, has some frames object no more.
func (t *tab) confirmLeaving(ctx context.Context, frames []frame) error {
	all := t.allFrames()
	if len(all) == 0 {
		return nil // They have gone meanwhile.
	}
	if leave, err := ask[bool](ctx, all[0], "confirmLeaving"); err != nil || !leave {
		return cmp.Or(err, errStayed)
	}
	t.edit(func() { t.acted = time.Now() })
	askAll[bool](ctx, frames, "ask", "mute")
	return nil
}

// dialogOpened is for a dialog of a tab behind. The real "Leave site?" gets through from a page that
// has kept the browser's own functions, for one. It is answered at once with no, before the person's next
// space can answer it with yes. One that no client caused may be the person's own.
func (g *Guard) dialogOpened(p *part, kind string) {
	t := p.tab
	var caused, showing bool
	t.edit(func() { caused, showing = time.Since(t.acted) < actReach, t.seen.Active })
	if kind != "beforeunload" {
		if showing { // Its window shows the dialog, though the keyboard is elsewhere.
			g.keyboard.expectTheft()
		}
		return
	}
	if caused {
		p.send("Page.handleJavaScriptDialog", cdp.Object{"accept": false})
		g.keyboard.expectTheft()
		g.wanted(t, "leave")
	}
	t.intrudes()
	go func() {
		g.order(t.ctx, "giveFrontBack", t.id)
		t.withdrew(g.index.View.Get().Tab(t.id).Watched)
	}()
}

// opensApp says whether an address is for another app. The kit has the same list.
func opensApp(url string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(strings.TrimSpace(url)), ":")
	ours := strings.Fields("http https about blob data file filesystem javascript view-source chrome")
	return found && !strings.ContainsAny(scheme, "/?#") && !slices.Contains(ours, scheme) && !strings.HasPrefix(scheme, "chrome-")
}
