package changes

import (
	_ "embed" // the script
	"encoding/json"
	"slices"
	"time"

	"tabwarden/agent/record/activity"
	"tabwarden/chrome/cdp"
)

// Script is a JavaScript function for an isolated world in each frame. It takes {listen(type, listener)},
// and calls the binding that is named Binding.
//
//go:embed actions.js
var Script string

// Binding is the name by which Script tells of an action.
const Binding = "tabwardenDid"

const (
	// maxActions is how many a page remembers. Word of a request may come after that of later actions.
	maxActions = 16
	// pictureEvery paces the pictures that are taken in case an action leads to a write. Without one, the
	// write's own start brings a picture, which is later by a frame or two.
	pictureEvery = time.Second
)

// Page is a tab in which Script runs.
type Page struct {
	tracker *Tracker
	session func() string
	tab     int
	target  string
	send    func(method string, params any)

	// The tracker's lock guards these.
	address string
	actions []*action
	used    bool
	shot    *shot // the latest
}

// action is a click, a choice or a run of typing.
type action struct {
	Action, Label, URL string
	Submits            bool
	Passwords          []string // the names of those fields
	At                 int64    // milliseconds since 1970

	page         *Page
	session      string
	began, until time.Time // between which a request is its doing
	shot         *shot
}

// Watch takes a tab until Close. Its send makes a call in a DevTools session with the tab that has Page enabled.
func (t *Tracker) Watch(session func() string, tab int, target string, send func(method string, params any)) *Page {
	p := &Page{tracker: t, session: session, tab: tab, target: target, send: send}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pages[target] = p
	return p
}

// Close is for the end of that DevTools session. A page that writes and closes keeps its labels for as long as they reach.
func (p *Page) Close() {
	t := p.tracker
	time.AfterFunc(reach, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.pages[p.target] == p {
			delete(t.pages, p.target)
		}
	})
}

// Hear takes each event of the tab and of its frames.
func (p *Page) Hear(m cdp.Message) {
	var change func()
	switch m.Method {
	case "Runtime.bindingCalled":
		call, a := cdp.Params[struct{ Name, Payload string }](m), &action{page: p}
		if call.Name == Binding && json.Unmarshal([]byte(call.Payload), a) == nil {
			p.did(a)
		}
		return
	case "Page.screencastFrame":
		frame := cdp.Params[struct{ Data []byte }](m)
		change = func() {
			if p.shot != nil {
				p.shot.finish(frame.Data)
			}
		}
	case "Page.javascriptDialogClosed":
		change = p.resume
	case "Page.frameNavigated":
		frame := cdp.Params[struct{ Frame struct{ ID, URL string } }](m).Frame
		if frame.ID != p.target {
			return
		}
		change = func() { p.arrive(frame.URL) }
	default:
		return
	}
	p.tracker.mu.Lock()
	defer p.tracker.mu.Unlock()
	change()
}

func (p *Page) did(a *action) {
	a.session, a.began = p.session(), time.UnixMilli(a.At)
	if time.Since(a.began).Abs() > time.Minute { // A client may have set the page's clock.
		a.began = time.Now()
	}
	a.until = a.began.Add(reach)
	if p.take(a) {
		p.tracker.record(activity.Did(a.began, a.session, p.tab, a.URL, a.Action, a.Label))
	}
}

// take says whether an action is news of a client's.
func (p *Page) take(a *action) (news bool) {
	p.tracker.mu.Lock()
	defer p.tracker.mu.Unlock()
	if time.Since(p.tracker.worked[p.tab]) > workReach {
		return false
	}
	last := p.last()
	goesOn := last != nil && a.Action == "typing" && last.Action == a.Action && last.Label == a.Label && a.began.Before(last.until)
	if goesOn && last.shot == nil {
		last.until = a.until
		return false
	}
	if a.Submits { // The page is about to go.
		a.shot = p.shoot(0)
	} else if a.Action != "typing" && (p.shot == nil || time.Since(p.shot.began) > pictureEvery) {
		a.shot = p.shoot(afterClick)
	}
	p.add(a)
	p.used = true
	return true
}

func (p *Page) last() *action {
	if len(p.actions) == 0 {
		return nil
	}
	return p.actions[len(p.actions)-1]
}

// resume lets the last action reach past the "Are you sure?" that it raised.
func (p *Page) resume() {
	if last := p.last(); last != nil && last.page != nil {
		last.until = time.Now().Add(reach)
	}
}

// arrive adds an action that reaches nothing: what a new page sends is its own doing.
func (p *Page) arrive(address string) {
	p.address = address
	p.add(&action{began: time.Now()})
}

func (p *Page) add(a *action) {
	p.actions = append(slices.Delete(p.actions, 0, max(0, len(p.actions)-maxActions+1)), a)
}

func (p *Page) actionAt(at time.Time) *action {
	for _, a := range slices.Backward(p.actions) {
		if a.began.After(at) {
			continue
		}
		if at.Before(a.until) {
			return a
		}
		break
	}
	return nil
}

// picture returns the action's own, which it takes now if it has none. It is nil if pictures are off.
func (a *action) picture() *shot {
	if a.shot == nil {
		a.shot = a.page.shoot(0)
	}
	return a.shot
}
