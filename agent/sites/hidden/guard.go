package hidden

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/record/activity"
	"tabwarden/chrome/cdp"
)

const (
	callTimeout = 10 * time.Second
	// joinTimeout is how long a new tab may take to join a session, and so pass for the person's.
	joinTimeout = time.Second
	// linger is how long a session with no tab still counts as using local files. Its tab may be on its way.
	linger = time.Minute
)

// Guard keeps the pages of sessions in the shared Chrome from loading hidden files: by a link, a frame,
// a script or a new tab. Only a local page can, and listening sends all of Chrome's requests the long
// way round, so it listens only while a session has been to a local page and still has tabs.
type Guard struct {
	folders func(session string) Folders
	record  func(activity.Event)
	index   *targets.Index
	link    *link.Link

	users latest.Value[map[string]time.Time] // the sessions that use local files, and when each last began to
}

// NewGuard returns the guard of a Chrome.
func NewGuard(chrome *cdp.Conn, index *targets.Index, folders func(session string) Folders, record func(activity.Event)) *Guard {
	g := &Guard{folders: folders, record: record, index: index}
	g.link = &link.Link{Name: g.String(), Chrome: chrome, OnEvent: g.hear, Prepare: listen}
	return g
}

func (*Guard) String() string { return "guarding local files" }

// Expect is for a session that is about to open a local page. It returns once the guard is listening.
func (g *Guard) Expect(ctx context.Context, session string) error {
	g.editUsers(func(users map[string]time.Time) { users[session] = time.Now() })
	return awaitListening(ctx, g.link)
}

func awaitListening(ctx context.Context, l *link.Link) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := l.Conn(ctx); err != nil {
		return fmt.Errorf("local files cannot be guarded just now, so try again: %w", err)
	}
	return nil
}

func (g *Guard) editUsers(edit func(map[string]time.Time)) {
	g.users.Update(func(users *map[string]time.Time) {
		next := map[string]time.Time{}
		maps.Copy(next, *users)
		edit(next)
		*users = next
	})
}

// Serve guards until ctx ends or its connection dies.
func (g *Guard) Serve(ctx context.Context) error {
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts.Go(func() { g.followTabs(ctx, &parts) })
	for {
		if _, wanted := g.users.Await(ctx, func(users map[string]time.Time) bool { return len(users) > 0 }); !wanted {
			return ctx.Err()
		}
		connected, hangUp := context.WithCancel(ctx)
		parts.Go(func() {
			defer hangUp()
			g.awaitDisuse(connected)
		})
		err := g.link.Serve(connected)
		died := connected.Err() == nil
		hangUp()
		if died || ctx.Err() != nil {
			return err
		}
	}
}

func (g *Guard) awaitDisuse(ctx context.Context) {
	for len(g.users.Get()) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(linger):
		}
		v := g.index.View.Get()
		g.editUsers(func(users map[string]time.Time) {
			maps.DeleteFunc(users, func(session string, since time.Time) bool {
				return v.Known() && len(v.Tabs(session)) == 0 && time.Since(since) > linger
			})
		})
	}
}

// followTabs finds the tabs that came to a local page by no call of a client's: those that were handed
// over or steered by the person, and those from before the agent started.
func (g *Guard) followTabs(ctx context.Context, parts *sync.WaitGroup) {
	var known map[string]string // the session of each page
	for v := range g.index.View.Follow(ctx) {
		if !v.Known() {
			continue
		}
		now := map[string]string{}
		for tab := range v.All() {
			if tab.Unloaded || tab.URL == "" {
				continue
			}
			now[tab.Target] = tab.Session()
			_, guarded := g.users.Get()[tab.Session()]
			fresh := known != nil && known[tab.Target] == "" && tab.Origin == model.Opened
			if joined := known[tab.Target] != tab.Session(); joined && !fresh || IsLocal(tab.URL) && !guarded {
				parts.Go(func() { g.examine(ctx, tab) })
			}
		}
		known = now
	}
}

// examine has the guard listen if a tab is on a local page or can go back to one.
func (g *Guard) examine(ctx context.Context, tab model.Tab) {
	brief, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	type entry struct{ URL string }
	var history struct{ Entries []entry }
	if visit, err := g.index.Link().Visit(brief, tab.Target, nil); err == nil {
		_ = visit.Call("Page.getNavigationHistory", nil, &history) // A tab that has gone has none.
		// A script could go back to one of Chrome's own pages, and no rule stops that.
		if slices.ContainsFunc(history.Entries, func(e entry) bool { return web.IsBrowserPage(e.URL) && !web.IsNewTab(e.URL) }) {
			_ = visit.Call("Page.resetNavigationHistory", nil, nil)
		}
		visit.Leave()
	}
	if IsLocal(tab.URL) || slices.ContainsFunc(history.Entries, func(e entry) bool { return IsLocal(e.URL) }) {
		if g.Expect(ctx, tab.Session()) == nil { // Otherwise the link has logged why, and tries again.
			g.rewire(ctx, tab)
		}
	}
}

// listen has Chrome hold each request for a local file, and no other.
func listen(ctx context.Context, conn *cdp.Conn) error {
	return conn.Call(ctx, "", "Fetch.enable", cdp.Object{"patterns": []cdp.Object{{"urlPattern": "file:*"}}}, nil)
}

// rewire has a page that was loaded before the guard listened send its requests past the guard too.
// Chrome sets a page's loaders up again whenever its own interception changes.
func (g *Guard) rewire(ctx context.Context, tab model.Tab) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if visit, err := g.link.Visit(ctx, tab.Target, nil); err == nil {
		defer visit.Leave()
		_ = visit.Call("Fetch.enable", cdp.Object{"patterns": []cdp.Object{{"urlPattern": "nothing:"}}}, nil) // It fails only if the tab has gone.
		if g.folders(tab.Session()).Address(tab.URL) != nil {
			_ = visit.Call("Page.reload", nil, nil) // This time it is blocked.
		}
	}
}

func (g *Guard) hear(conn *cdp.Conn, m cdp.Message) {
	if m.Method != "Fetch.requestPaused" {
		return
	}
	request := cdp.Params[held](m)
	go func() { // The disk may be slow.
		why := g.judge(request.FrameID, request.Request.URL)
		passes := why == nil || g.isPersons(request.FrameID)
		request.answer(conn, passes)
		if !passes {
			session, tab := g.asker(request.FrameID)
			g.record(activity.Blocked(session, tab, request.Request.URL, why.Error()))
		}
	}()
}

// judge holds a frame whose session is not known to the rules of every session that uses local files.
func (g *Guard) judge(frame, address string) error {
	v := g.index.View.Get()
	if session := v.Owner(v.PlaceOf(frame)); session != "" {
		return g.folders(session).Address(address)
	}
	for session := range g.users.Get() {
		if err := g.folders(session).Address(address); err != nil {
			return err
		}
	}
	return nil
}

// held is the event for a request that waits.
type held struct {
	RequestID, FrameID string
	Request            struct{ URL string }
}

func (h held) answer(conn *cdp.Conn, passes bool) {
	if passes {
		conn.Send("", "Fetch.continueRequest", cdp.Object{"requestId": h.RequestID})
	} else {
		conn.Send("", "Fetch.failRequest", cdp.Object{"requestId": h.RequestID, "errorReason": "BlockedByClient"})
	}
}

// isPersons says whether a frame is the top one of a tab that is surely the person's. Chrome does not
// say which tab an inner frame is in.
func (g *Guard) isPersons(frame string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	defer cancel()
	page, err := g.index.Describe(ctx, frame)
	if err != nil || page.Type != "page" {
		return false
	}
	_, sessions := g.index.View.Await(ctx, func(v targets.View) bool {
		return v.Owner(v.PlaceOf(frame)) != "" || v.Owner(v.PlaceOf(page.Opener)) != ""
	})
	return !sessions && g.index.View.Get().Known()
}

// asker names the session and the tab of a top frame. For any other it names the session that was last to open a local page.
func (g *Guard) asker(frame string) (session string, tab int) {
	v := g.index.View.Get()
	if place := v.PlaceOf(frame); v.Owner(place) != "" {
		return v.Owner(place), place.Tab
	}
	users := g.users.Get()
	for user, since := range users {
		if since.After(users[session]) {
			session = user
		}
	}
	return session, 0
}
