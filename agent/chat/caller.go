package chat

import (
	"slices"
	"strconv"
	"strings"

	"tabwarden/agent/model"
)

// tab is how a chat knows a tab. The zero tab is none, and a private one has only a Target.
type tab struct {
	ID     int    `json:"id,omitempty"`
	Target string `json:"target"`
}

func (t tab) isPrivate() bool { return t.ID == 0 && t.Target != "" }

// String is the id that the model sees.
func (t tab) String() string {
	if t.isPrivate() {
		return "private-" + strings.ToLower(t.Target[:min(8, len(t.Target))])
	}
	return strconv.Itoa(t.ID)
}

// is allows for a page that prerendering has swapped, which has another target in the same tab.
func (t tab) is(other tab) bool { return t == other || t.ID != 0 && t.ID == other.ID }

// place is a tab that a caller has worked in.
type place struct {
	tab
	Chosen bool `json:"chosen,omitempty"` // the caller opened or selected it, so a navigation may replace its page
}

// caller is a chat, or one of its subagents.
type caller struct {
	callerID
	places  []place // the current tab is last
	last    tab     // where its latest call went
	listed  []tab   // the numbered list that it was last shown
	hazard  string  // why its current tab is no longer the one that it means, until it has been told
	warned  bool    // that it has no tab
	notices notices
}

const noTabYet = "you have no tab of your own yet"

func (c *caller) current() place {
	if len(c.places) == 0 {
		return place{}
	}
	return c.places[len(c.places)-1]
}

func (c *caller) has(t tab) bool {
	return slices.ContainsFunc(c.places, func(p place) bool { return p.is(t) })
}

// route chooses the tab for a call that names none, or says why the call must not be made. The spare
// is for a caller that has no tab, and needs no warning if the person has given it during this chat.
func (c *caller) route(what intent, spare tab, warn bool) (to tab, refusal string) {
	current := c.current()
	switch {
	case what == navigates && !current.Chosen:
		return tab{}, ""
	case what != acts && what != closes:
	case c.hazard != "":
		refusal, c.hazard, c.warned = c.hazard, "", true
	case len(c.places) > 0:
	case warn && !c.warned:
		refusal, c.warned = noTabYet, true
	default:
		return spare, ""
	}
	return current.tab, refusal
}

// enter makes a tab the current one.
func (c *caller) enter(t tab, chosen bool) {
	chosen = chosen || c.current().is(t) && c.current().Chosen
	c.forget(t)
	c.places, c.warned = append(c.places, place{t, chosen}), false
}

func (c *caller) forget(t tab) {
	c.places = slices.DeleteFunc(c.places, func(p place) bool { return p.is(t) })
	if c.last.is(t) {
		c.last = tab{}
	}
}

// lose notes that a tab has gone, and not by the caller's own act.
func (c *caller) lose(t tab, why string) {
	if c.current().is(t) {
		c.displace(why)
	}
	c.forget(t)
}

// displace has the next call stopped, and the next navigation get a new tab.
func (c *caller) displace(why string) {
	c.hazard = why
	c.spare(func(tab) bool { return true })
}

// spare keeps navigations away from some tabs, until the caller selects them again.
func (c *caller) spare(which func(tab) bool) {
	for i, p := range c.places {
		c.places[i].Chosen = p.Chosen && !which(p.tab)
	}
}

func tabOf(t model.Tab) tab { return tab{t.ID, t.Target} }
