package consent

import (
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

// Lull is how long a session may have no client, as between two commands of a script, and still be at work.
const Lull = 30 * time.Second

// Work follows which sessions are at work. The zero Work has seen none.
type Work struct{ seen map[string]sighting }

type sighting struct {
	left time.Time // zero while it is here
	chat bool
}

// Assume takes a session to be at work now, as one is that holds a yes when the agent starts.
func (w *Work) Assume(session string, now time.Time) { w.note(session, sighting{left: now}) }

func (w *Work) note(session string, s sighting) {
	if w.seen == nil {
		w.seen = map[string]sighting{}
	}
	w.seen[session] = s
}

// Over takes in the status, and lists the sessions whose work has just ended: with their last chat, or
// a Lull after their last client. A session that has yet to begin, though given a tab, has not ended.
func (w *Work) Over(status model.Status, now time.Time) (over []string) {
	present := map[string]bool{}
	for _, s := range status.Sessions {
		if s.Clients+s.Chats > 0 {
			present[s.Name] = true
			w.note(s.Name, sighting{chat: s.Chats > 0 || w.seen[s.Name].chat})
		}
	}
	for session, seen := range w.seen {
		switch {
		case present[session]:
		case !seen.chat && (seen.left.IsZero() || !status.Ready): // It has just left, or no client can connect.
			w.Assume(session, now)
		case seen.chat || now.Sub(seen.left) >= Lull:
			delete(w.seen, session)
			over = append(over, session)
		}
	}
	return over
}

// Lulled says whether some session's work may end by time alone.
func (w *Work) Lulled() bool {
	for _, seen := range w.seen {
		if !seen.left.IsZero() {
			return true
		}
	}
	return false
}

// Handovers lists each site that a session would have to ask for, and on which the person has just handed it a tab.
func Handovers(before, after model.Strip, sites func(session string) access.Sites) (yeses []model.Grant) {
	for _, tab := range after.Tabs {
		// A page's popup is nobody's for a moment too, but arrives as opened.
		if tab.Session() == "" || tab.Origin == model.Opened {
			continue
		}
		if old, existed := before.Tab(tab.ID); existed && old.Session() != tab.Session() {
			if decision := sites(tab.Session()).Page(tab.URL); decision.Access == access.Ask {
				yeses = append(yeses, model.Grant{Session: tab.Session(), Site: decision.Site})
			}
		}
	}
	return yeses
}
