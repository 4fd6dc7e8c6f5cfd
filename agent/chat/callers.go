package chat

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

// privateChrome stands for the process of a private Chrome.
const privateChrome = -1

// callers are all who use one server, with what has happened around them. Nothing here does I/O.
type callers struct {
	mu      sync.Mutex
	all     []*caller
	loose   notices  // that are no caller's so far
	given   []int    // the tabs that the person has given during this chat
	private []tab    // those that the server has reported
	closing int      // tabs that a caller has closed, whose events are still to come
	chrome  int      // the process that the server has reached, or 0 if none yet
	cut     bool     // its connection has broken, and Chrome is not yet back
	writes  []string // that wait for the person
	plain   bool     // the server has one current tab for all, and does not say which
}

// find adds a caller that is new.
func (cs *callers) find(id callerID) *caller {
	at := slices.IndexFunc(cs.all, func(c *caller) bool { return c.callerID == id })
	if at < 0 {
		at, cs.all = len(cs.all), append(cs.all, &caller{callerID: id})
	}
	return cs.all[at]
}

// hear takes in one update, or the end of a watch. Its tabs include any that have just been taken back.
func (cs *callers) hear(session string, update api.Update, err error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	chrome := update.Status.Chrome.PID
	cs.cut = cs.cut || cs.chrome != 0 && (err != nil || chrome != cs.chrome)
	if err != nil && len(cs.writes) > 0 {
		cs.tell(tab{}, "tabwarden's agent stopped before the person had answered, so this was not sent: "+strings.Join(cs.writes, " and ")+".")
	}
	cs.writes = waitingWrites(update.Status.Asks, session)
	for _, event := range update.Events {
		if event.Session == session && (!cs.cut || event.Kind != "closed") {
			about, _ := model.Strip{Tabs: update.Tabs}.Tab(event.Tab)
			cs.note(event, cmp.Or(about, model.Tab{URL: event.URL}))
		}
	}
	if cs.cut && err == nil && update.Status.Ready {
		cs.reconnect(chrome)
	}
}

func (cs *callers) note(event activity.Event, about model.Tab) {
	text, subject := cmp.Or(siteNotice(event), noticeOf(event, about)), tab{ID: event.Tab}
	switch {
	case event.Kind == "given":
		cs.given = append(cs.given, event.Tab)
		cs.tell(tab{}, text)
	case event.Kind == "lost":
		cs.tell(subject, text)
		cs.lose(subject, "the person took back a tab of yours")
	case event.Kind == "closed" && cs.closing > 0:
		cs.closing--
	case event.Kind == "closed":
		cs.lose(subject, "a tab of yours was closed, by the person or by its page")
	case event.Kind == "downloaded" && event.Tab == 0 && len(cs.all) > 1:
		cs.tell(subject, text+" Another caller in this chat may have started it.")
	default:
		cs.tell(subject, text)
	}
}

func (cs *callers) lose(t tab, why string) {
	for _, c := range cs.all {
		if cs.plain {
			c.displace(why)
		}
		c.lose(t, why)
	}
}

// tell gives a notice to the callers that have worked in a tab, or to all if it is about none.
func (cs *callers) tell(about tab, text string) {
	told := false
	for _, c := range cs.all {
		if everyone := about == (tab{}) || cs.plain; everyone || c.has(about) || c.last.is(about) {
			c.notices.add(text)
			told = told || !everyone || c.Subagent == ""
		}
	}
	if !told {
		cs.loose.addAbout(about, text)
	}
}

// reconnect notes that a broken connection can be made again.
func (cs *callers) reconnect(chrome int) {
	what, tabs := "tabwarden restarted", "Chrome kept running, with your tabs."
	if chrome == privateChrome {
		tabs = "Your private tabs are gone."
	} else if chrome != cs.chrome {
		what, tabs = "Chrome restarted", "Your tabs were loaded again, with new ids, so what you had typed in them may be gone."
	}
	for _, c := range cs.all {
		c.notices.add(what + ". " + tabs)
		c.displace(what)
		c.places = slices.DeleteFunc(c.places, func(p place) bool { return p.isPrivate() || chrome != cs.chrome })
		c.last = c.current().tab
	}
	cs.chrome, cs.cut, cs.closing, cs.private = chrome, false, 0, nil
}

// spareFor chooses a tab that no caller has worked in, for one that has none. A subagent never gets one.
func (cs *callers) spareFor(c *caller, open []model.Tab) (spare tab, given bool) {
	for _, t := range open {
		switch {
		case c.Subagent != "" || slices.ContainsFunc(cs.all, func(other *caller) bool { return other.has(tabOf(t)) }):
		case slices.Contains(cs.given, t.ID):
			spare, given = tabOf(t), true
		default:
			spare = cmp.Or(spare, tabOf(t))
		}
	}
	return spare, given
}

// takeNotices returns what a caller has yet to be told. What is about nobody's tab goes to the chat itself.
func (cs *callers) takeNotices(c *caller, more ...string) string {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.loose.moveTo(&c.notices, func(about tab) bool {
		taken := slices.ContainsFunc(cs.all, func(other *caller) bool { return other.has(about) })
		return c.has(about) || !taken && c.Subagent == ""
	})
	for _, text := range more {
		c.notices.add(text)
	}
	return c.notices.take()
}
