package gate0

import (
	"context"
	"slices"
	"time"

	"tabwarden/agent/model/proof"
)

// pictureTimeout is how much later a picture may make a run's failure known.
const pictureTimeout = 2 * time.Second

// Camera returns a JPEG of a session's tab, and refuses any other.
type Camera func(ctx context.Context, tabID int) ([]byte, error)

// With any other reason, Chrome is in no state to be asked, or the person may be at work in the tab.
var worthPicturing = []proof.Reason{
	proof.FrontTabNotOwned, proof.FrontTabMismatch, proof.NoOwnedMatch, proof.PageNotReady, proof.ForeignWindow, proof.NoTurn, proof.FrontTaken, proof.HoldTooLong, proof.CommandNotRun,
	proof.SignedOut, proof.JobFailed,
}

// picture keeps a picture of the tab that a failed run was about, before undo closes it. It returns
// what the verdict's message must add if that failed.
func (r *run) picture(ctx context.Context) string {
	if r.req.Camera == nil || !slices.Contains(worthPicturing, r.verdict.Outcome()) {
		return ""
	}
	tab := r.subject()
	if tab == 0 {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pictureTimeout)
	defer cancel()
	jpeg, err := await(ctx, func() ([]byte, error) { return r.req.Camera(ctx, tab) })
	if err == nil {
		err = awaitDone(ctx, func() error { return r.record.AddPicture(ctx, r.id, jpeg) })
	}
	if err != nil {
		return "; no picture was kept: " + explain(err)
	}
	return ""
}

// subject is the id of the session's tab that is nearest to what the run wanted, or 0.
func (r *run) subject() (id int) {
	if r.held.ID != 0 {
		return r.held.ID
	}
	front, _ := r.facts.Strip.Front()
	best := -1
	for _, tab := range r.facts.Strip.Tabs {
		rank := 0
		switch {
		case tab.Session() == "" || !r.want.owns(tab) || !checkPause(r.facts, tab.Session()).ok():
			continue
		case tab.ID == r.want.tab:
			rank = 4
		case r.want.namesTab() && r.want.matches(tab):
			rank = 3
		case tab.ID == front.ID:
			rank = 2
		case r.want.session == "": // It may be any other session's.
			continue
		}
		if rank >= best {
			id, best = tab.ID, rank
		}
	}
	return id
}
