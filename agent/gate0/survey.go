package gate0

import (
	"context"
	"regexp"
	"slices"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// survey does all that needs no turn: it opens the request's page, and waits for pages that are on
// their way. Its outcome is the run's, unless the run needs the front.
func (s *search) survey(ctx context.Context) (outcome finding, needsFront bool) {
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	if s.req.Open != "" {
		if opened := s.open(ctx); !opened.ok() {
			return s.note(proof.Attempt{}, opened), false
		}
	}
	var (
		newPage arrival
		awaited int // a tab that was on its way to the page
		loaded  int
	)
	outcome = s.note(proof.Attempt{}, s.lookWhile(ctx, func(outcome finding) bool {
		if s.req.Open != "" {
			awaited = s.want.tab
			return newPage.underway(s.facts.Pages[s.want.tab]) || s.lacksOnlyTitle()
		}
		if outcome.ok() {
			return false
		}
		switch tab, ok := s.next(); {
		case ok && s.req.Background:
			if tab.ID != loaded { // It did not pass, so it is unloaded.
				loaded = tab.ID
				_ = awaitDone(ctx, func() error { return s.lease.Load(ctx, tab.ID) }) // The next look tells.
			}
			return true
		case ok && s.maySearch():
			return false
		}
		if at := slices.IndexFunc(s.facts.Strip.Tabs, s.arriving); at >= 0 {
			awaited = s.facts.Strip.Tabs[at].ID
		}
		return slices.ContainsFunc(s.facts.Strip.Tabs, s.promising)
	}))

	switch _, another := s.next(); {
	case outcome.ok():
		return outcome, s.req.Work != nil && !s.req.Background
	case !outcome.elsewhere():
		return outcome, false
	case another && s.maySearch():
		return outcome, true
	case s.strayed(awaited):
		return s.explainStraying(ctx, awaited), false
	case s.maySearch():
		return s.exhausted(), false
	}
	return outcome, false
}

// open opens the request's page, in a Chrome that has been proved first, and makes it the target.
func (s *search) open(ctx context.Context) finding {
	facts, err := await(ctx, func() (Facts, error) { return s.lease.Look(ctx) })
	if err != nil {
		return s.blame(ctx, err)
	}
	if setting := checkSetting(facts, s.want.session); !setting.ok() {
		return setting
	}
	s.want.tab, err = await(ctx, func() (int, error) { return s.lease.Open(ctx, s.want.session, s.req.Open) })
	if err != nil {
		return s.blame(ctx, err)
	}
	return allWell
}

func (s *search) maySearch() bool {
	return s.want.namesTab() && !s.req.NoRecover && !s.req.Background
}

// lacksOnlyTitle says whether the tab with the target's id has yet to name itself, as an app does
// well after it has loaded.
func (s *search) lacksOnlyTitle() bool {
	tab, _ := s.facts.Strip.Tab(s.want.tab)
	untitled := s.want
	untitled.title = ""
	return s.facts.Pages[tab.ID].live() && untitled.fits(tab) && !s.want.matches(tab)
}

// arriving says whether a tab is on its way to the page that is named.
func (s *search) arriving(tab model.Tab) bool {
	return s.want.fits(tab) && s.facts.Pages[tab.ID] == Pending
}

// promising says whether a tab might pass once its page has come.
func (s *search) promising(tab model.Tab) bool {
	front, _ := s.facts.Strip.Front()
	page, inFront := s.facts.Pages[tab.ID], tab.ID == front.ID && !s.facts.Covered
	switch {
	case !s.want.owns(tab) || s.want.tab != 0 && s.want.tab != tab.ID:
		return false
	case inFront && page == Unloaded: // Chrome loads a tab that it shows.
		return true
	}
	return page.changing() && (inFront || s.maySearch() || s.req.Background)
}

// strayed says whether a tab that was on its way to the page that is named has ended elsewhere.
func (s *search) strayed(id int) bool {
	tab, open := s.facts.Strip.Tab(id)
	return open && s.want.owns(tab) && !s.want.matches(tab) && s.facts.Pages[id].live()
}

// signInAddress matches a host or a path that has one of the usual words for a sign-in page.
var signInAddress = regexp.MustCompile(`(?i)[/._-](log[_-]?[io]n|sign[_-]?[io]n|sso|saml2?|o?auth2?|authorize|sessions?/new)([/._-]|$)`)

// explainStraying tells an expired login from any other page that the tab has gone to.
func (s *search) explainStraying(ctx context.Context, id int) finding {
	tab, _ := s.facts.Strip.Tab(id)
	s.judged = s.want.describe(s.facts.Strip, tab)
	if s.req.Open != "" && !addressMatches(s.want.url, tab.URL) && s.showsSignIn(ctx, tab) {
		return found(proof.SignedOut, "%q led to the sign-in page %q: sign in again, as with “Open and sign in” in `tabwarden dashboard`", safeAddress(s.req.Open), s.judged.URL)
	}
	return found(proof.PageNotReady, "the tab went to %q, titled %q, and does not have %s: sign in, or name the page that it should end on",
		s.judged.URL, s.judged.Title, s.want.name())
}

func (s *search) showsSignIn(ctx context.Context, tab model.Tab) bool {
	if at := readAddress(tab.URL); signInAddress.MatchString(at.origin + at.path + at.fragment) {
		return true
	}
	form, _ := await(ctx, func() (bool, error) { return s.lease.HasSignInForm(ctx, tab.ID) }) // The run fails either way.
	return form
}
