package quiet

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// state is what a tab's frames are told. The zero state guards nothing.
type state struct {
	Behind bool   `json:"behind"`
	Left   string `json:"left"` // what is left to Chrome even so, with spaces between
	// Objectors says that a frame which the top one cannot ask may object to being left.
	Objectors bool `json:"objectors"`
	// Wary says that a frame listens for being left, and that another frame or window could lead the page away.
	Wary bool `json:"wary"`
	// Refused is how the addresses begin that the page must do without, with spaces between.
	Refused string `json:"-"`
}

// stateOf decides a tab's state. handled is what its clients have said that they answer themselves.
func stateOf(tab model.Tab, rules access.Rules, handled map[string]bool) state {
	// Chrome itself shows no file chooser while we listen for them, so the scripts need not know.
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(handled)), func(what string) bool { return what == "file" })
	if rules.Of(tab.Session()).Allows(config.Clipboard) {
		left = append(left, "clipboard")
	}
	if !rules.PopupsBehind {
		left = append(left, "tabs")
	}
	return state{Behind: !tab.Watched, Left: strings.Join(left, " ")}
}

func (s state) guards(what string) bool {
	return s.Behind && !slices.Contains(strings.Fields(s.Left), what)
}

const worldPrefix = "tabwarden "

// tab is a guarded tab.
type tab struct {
	id      int
	page    string
	world   string // a name that no earlier guard of this page has used
	conn    *cdp.Conn
	ctx     context.Context
	release context.CancelFunc

	state   latest.Value[state]
	applied latest.Value[state] // what its top frame has
	busy    latest.Value[int]   // how many jobs a client's calls must wait for
	turn    chan struct{}       // is full while one of its links is being opened

	mu         sync.Mutex
	seen       model.Tab
	address    string // of its page, which the strip learns up to a second later
	rules      access.Rules
	handled    map[string]bool
	frames     []frame
	related    bool // it has a popup or an opener that can script it
	loading    loading
	departure  departure
	wants      map[string]time.Time // when each was last recorded
	acted      time.Time            // when a client last did what may leave the page
	stopped    stop                 // the last load that we ended
	intrusions int                  // how often it has come forward by itself, and is still being put back
}

func newTab(ctx context.Context, conn *cdp.Conn, seen model.Tab) *tab {
	t := &tab{
		id: seen.ID, page: seen.Target, world: worldPrefix + rand.Text()[:8], conn: conn,
		turn: make(chan struct{}, 1), handled: map[string]bool{}, wants: map[string]time.Time{},
	}
	t.ctx, t.release = context.WithCancel(ctx)
	return t
}

func (t *tab) update(seen model.Tab, rules access.Rules, related bool) {
	t.edit(func() { t.seen, t.rules, t.related = seen, rules, related })
}

// meanwhile does work for a page that a client's next click, key or script must not overtake.
func (t *tab) meanwhile(work func()) {
	end := t.occupy()
	go func() {
		defer end()
		work()
	}()
}

func (t *tab) occupy() (end func()) {
	t.busy.Update(func(n *int) { *n++ })
	return func() { t.busy.Update(func(n *int) { *n-- }) }
}

// intrudes is for a tab that Chrome is bringing forward. Until it withdrew, the strip may show it
// in front, but that is not the person looking at it.
func (t *tab) intrudes() { t.edit(func() { t.intrusions++ }) }

// withdrew ends an intrusion. watched is from the strip as putting the tab back left it.
func (t *tab) withdrew(watched bool) {
	t.edit(func() { t.intrusions, t.seen.Watched = t.intrusions-1, watched })
}

// edit makes a change under the tab's lock, and tells the frames if it matters to them.
func (t *tab) edit(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	next := stateOf(t.seen, t.rules, t.handled)
	next.Objectors = slices.ContainsFunc(t.frames, func(f frame) bool { return f.mayObject })
	next.Refused = strings.Join(t.loading.refused, " ")
	next.Behind = next.Behind || t.intrusions > 0
	next.Wary = next.Behind && (t.related || len(t.frames) > 1) && slices.ContainsFunc(t.frames, func(f frame) bool { return f.listens })
	if next != t.state.Get() {
		t.state.Set(next)
	}
}

func (t *tab) session() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen.Session()
}
