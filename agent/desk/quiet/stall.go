package quiet

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"tabwarden/chrome/cdp"
)

// Popups is what holds a new tab until a client has set it up.
type Popups interface {
	// Restart begins a page's navigation again.
	Restart(ctx context.Context, page string) error
	// AwaitSetUp returns once a page may make its request.
	AwaitSetUp(ctx context.Context, page string)
}

// stall keeps back the first request of a link that is opened quietly. Chrome sends that even while
// the tab is held, and so before any client could intercept it or hear of a download.
type stall struct {
	conn    *cdp.Conn
	session string // a browser session of its own, whose end lets the request go
	link    *opening
	caught  atomic.Bool
	method  chan string
}

// stall starts intercepting the documents of a link's origin. It returns nil if there is no request to catch.
func (g *Guard) stall(ctx context.Context, conn *cdp.Conn, link *opening, origin string) (*stall, error) {
	if !strings.HasPrefix(origin, "http") {
		return nil, nil
	}
	var browser struct{ SessionID string }
	if err := conn.Call(ctx, "", "Target.attachToBrowserTarget", nil, &browser); err != nil {
		return nil, err
	}
	s := &stall{conn: conn, session: browser.SessionID, link: link, method: make(chan string, 1)}
	g.stalls.Store(s.session, s)
	return s, conn.Call(ctx, s.session, "Fetch.enable", cdp.Object{"patterns": []cdp.Object{{"urlPattern": origin + "/*", "resourceType": "Document"}}}, nil)
}

func (g *Guard) requestPaused(m cdp.Message) {
	found, ok := g.stalls.Load(m.Session)
	if !ok {
		return
	}
	s, event := found.(*stall), cdp.Params[struct {
		RequestID, FrameID string
		Request            struct{ Method string }
	}](m)
	if event.FrameID == g.openings.pageOf(s.link) && !s.caught.Swap(true) {
		s.method <- event.Request.Method
	} else {
		s.conn.Send(s.session, "Fetch.continueRequest", cdp.Object{"requestId": event.RequestID})
	}
}

// endStall lets the link load once its tab has been set up. A navigation that begins again is held
// like any popup's. One with a body cannot begin again, so it only waits.
func (g *Guard) endStall(ctx context.Context, s *stall) error {
	if s == nil {
		return nil
	}
	defer g.stalls.Delete(s.session)
	defer s.conn.Detach(s.session)
	page := g.openings.pageOf(s.link)
	if page == "" {
		return nil // The popup blocker has stopped it.
	}
	select {
	case method := <-s.method:
		if method == http.MethodGet {
			return g.Popups.Restart(ctx, page)
		}
		g.Popups.AwaitSetUp(ctx, page)
	case <-time.After(openPatience): // A service worker has answered it.
	case <-ctx.Done():
	}
	return nil
}
