package chat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabwarden/agent/model"
)

// route is where one call goes.
type route struct {
	caller *caller
	hooked bool // so its caller is known, and is not just whoever uses this server
	what   intent
	to     tab
	named  bool // the call named that tab itself
}

func (r route) needsItsTab() bool { return r.named || r.what == acts || r.what == closes }

// admit chooses a call's tab among the session's open ones, or says why the call must not be made.
// It takes out of the arguments those that name the tab.
func (cs *callers) admit(r route, all arguments, open []model.Tab, chrome int) (route, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.cut {
		return r, errors.New("the connection to Chrome is broken")
	}
	cs.chrome = cmp.Or(cs.chrome, chrome)
	c, err := r.caller, error(nil)
	if cs.plain {
		err = admitPlainly(r, all, open)
	} else if r.to, r.named, err = cs.namedTab(r, all, open); err == nil && !r.named {
		spare, given := cs.spareFor(c, open)
		var refusal string
		r.to, refusal = c.route(r.what, spare, len(open) > 0 && !given)
		err = stopped(refusal)
	}
	if err != nil {
		return r, err
	}
	now, inStrip := model.Strip{Tabs: open}.Tab(r.to.ID)
	if inStrip {
		r.to = tabOf(now)
	}
	if r.what == closes && (inStrip || cs.plain) {
		cs.closing++
	}
	if r.what == closes || r.what == leaves {
		c.spare(func(t tab) bool {
			return slices.ContainsFunc(open, func(o model.Tab) bool { return o.ID == t.ID && o.Origin != model.Opened })
		})
	}
	return r, nil
}

// admitPlainly can only stop a call, since the server keeps the current tab to itself.
func admitPlainly(r route, all arguments, open []model.Tab) error {
	c := r.caller
	if all["tab"] != nil {
		return errors.New("this version of the server cannot take `tab`. Select the tab instead")
	}
	if c.Subagent != "" && !c.warned {
		c.notices.add("This server has one current tab for the chat and all of its subagents, so name or select your tab in each call.")
	}
	what := r.what
	if what == navigates {
		what = acts
	}
	_, refusal := c.route(what, tab{}, len(open) > 0)
	c.hazard, c.warned = "", true
	return stopped(refusal)
}

// namedTab finds the tab that a call names by its id, or by its number in the list that the caller
// was last shown. Others may have opened or closed tabs since.
func (cs *callers) namedTab(r route, all arguments, open []model.Tab) (to tab, named bool, err error) {
	id, index := tabArgument(all), argument[*int](all, "index")
	byIndex := r.what == selects || r.what == closes
	switch listed := r.caller.listed; {
	case id != "" && r.what != opens:
		to, err = cs.tabByID(id, open)
	case byIndex && index != nil && *index >= 0 && *index < len(listed):
		to = listed[*index]
	case r.what == closes && index != nil && listed != nil:
		err = fmt.Errorf("your last list has no tab number %d. List your tabs again", *index)
	}
	delete(all, "tab")
	if named = to != (tab{}); named && byIndex {
		delete(all, "index")
	}
	return to, named, err
}

func tabArgument(all arguments) string {
	if raw := string(all["tab"]); raw != "null" {
		return strings.Trim(raw, `"`) // Models give numbers too.
	}
	return ""
}

func (cs *callers) tabByID(id string, open []model.Tab) (tab, error) {
	known := slices.Clone(cs.private)
	for _, t := range open {
		known = append(known, tabOf(t))
	}
	for _, c := range cs.all { // The watch may not yet have a tab that has just been opened.
		known = append(known, c.last)
	}
	if at := slices.IndexFunc(known, func(t tab) bool { return t != tab{} && t.String() == id }); at >= 0 {
		return known[at], nil
	}
	return tab{}, tabUnclear("you have no tab " + quote(id, 40) + ".")
}

// tabUnclear is an error that is to be followed by the list of the session's tabs.
type tabUnclear string

func (e tabUnclear) Error() string { return string(e) }

func stopped(why string) error {
	if why == "" {
		return nil
	}
	return tabUnclear(why + ", so it could have landed in the wrong tab. Select or open the tab that you mean.")
}

// findTarget takes a target that is not among a session's shared tabs for a private tab.
func findTarget(open []model.Tab, target string) tab {
	if at := slices.IndexFunc(open, func(t model.Tab) bool { return t.Target == target }); at >= 0 && target != "" {
		return tabOf(open[at])
	}
	return tab{Target: target}
}

// knows says whether each target is among a session's shared tabs, or is known to be private.
func (cs *callers) knows(targets []string, open []model.Tab) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return !slices.ContainsFunc(targets, func(target string) bool {
		t := findTarget(open, target)
		return t.isPrivate() && !slices.Contains(cs.private, t)
	})
}

// placesOf returns the places of a chat's callers, by subagent.
func (cs *callers) placesOf(chat string) map[string][]place {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	places := map[string][]place{}
	for _, c := range cs.all {
		if c.Chat == chat && len(c.places) > 0 {
			places[c.Subagent] = slices.Clone(c.places)
		}
	}
	return places
}

// settle notes how a call ended, and returns the text that says where.
func (cs *callers) settle(r route, failed bool, ended *report, open []model.Tab) string {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := r.caller
	if r.what == closes && failed {
		cs.closing = max(0, cs.closing-1)
	}
	if ended == nil {
		return ""
	}
	known := func(target string) tab { return findTarget(open, target) }
	cs.private = slices.DeleteFunc(mapTo(ended.Open, known), func(t tab) bool { return !t.isPrivate() })
	if ended.Missing {
		if err := cs.miss(r, ended, open); err != nil {
			return notMade(err).Error() + listOf(open)
		}
	}
	if r.what == closes && !failed {
		cs.closed(r, ended)
	}
	if len(ended.Listed) > 0 {
		c.listed = mapTo(ended.Listed, known)
	}
	at := known(ended.Target)
	if at != (tab{}) {
		c.arrive(r, at, failed)
	}
	return whereabouts(at, c.current().tab, mapTo(ended.Listed, known))
}

// arrive notes that a call has ended in a tab.
func (c *caller) arrive(r route, at tab, failed bool) {
	chosen := !at.is(r.to) || r.what == selects && !failed
	if !r.named || r.what == selects || len(c.places) == 0 {
		c.enter(at, chosen)
		if chosen || r.what == lists {
			c.hazard = ""
		}
	}
	if r.named && r.what != selects && !r.hooked { // A call that names no tab may come from another chat.
		c.spare(at.is)
	}
	c.last = at
}

// miss notes that the server lacks a call's tab, and returns why the call was not made, if it was not.
func (cs *callers) miss(r route, ended *report, open []model.Tab) error {
	c, why := r.caller, "your tab has been closed or taken back, or Chrome has restarted"
	if _, inStrip := (model.Strip{Tabs: open}).Tab(r.to.ID); inStrip {
		if r.needsItsTab() {
			return fmt.Errorf("tab %s does not answer. Try again, or close it and open another", r.to)
		}
		return nil
	}
	if r.to.isPrivate() {
		why = "your private tab has been closed, or its Chrome has crashed"
	}
	c.lose(r.to, why)
	c.keepOnly(ended.Open, open)
	switch {
	case r.named:
		return tabUnclear("tab " + r.to.String() + " has gone.")
	case r.needsItsTab():
		why, c.hazard, c.warned = cmp.Or(c.hazard, why), "", true
		return stopped(why)
	}
	c.notices.add("Since your last call, " + why + ".")
	return nil
}

// keepOnly forgets the places that neither the server nor the strip has.
func (c *caller) keepOnly(targets []string, open []model.Tab) {
	c.places = slices.DeleteFunc(c.places, func(p place) bool {
		_, inStrip := model.Strip{Tabs: open}.Tab(p.ID)
		return !inStrip && !slices.Contains(targets, p.Target)
	})
}

// closed takes a tab that a caller has closed away from all who have worked in it.
func (cs *callers) closed(r route, ended *report) {
	for _, c := range cs.all {
		for _, p := range slices.Clone(c.places) {
			switch {
			case slices.Contains(ended.Open, p.Target) || r.named && !p.is(r.to):
			case c == r.caller:
				c.forget(p.tab)
				c.warned = false
			case p.is(r.to):
				c.lose(p.tab, "another caller in this chat has closed your tab")
			}
		}
	}
}

func mapTo[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}
