package fence

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

// restored is the request for a page that Chrome has made before it had rules for that tab.
type restored struct {
	RequestID, FrameID string
	Request            struct{ URL string }
}

// BeforeRestore is for a Chrome that has no tab yet. Every page's request then waits until the rules
// stand, since a rule can name a tab only once that is there. For the pages that need no request, see
// extension/src/sites/restore.js. They wait no longer than life lasts.
func (s *Shared) BeforeRestore(ctx, life context.Context, extension worker) error {
	var (
		mu      sync.Mutex
		waiting []restored
	)
	conn, err := s.chrome.Open(ctx, func(m cdp.Message) {
		if m.Method == "Fetch.requestPaused" {
			mu.Lock()
			defer mu.Unlock()
			waiting = append(waiting, cdp.Params[restored](m))
		}
	})
	if err != nil {
		return err
	}
	pages := []cdp.Object{{"urlPattern": "http*", "resourceType": "Document"}, {"urlPattern": "file:*", "resourceType": "Document"}}
	if err := errors.Join(
		conn.Call(ctx, "", "Fetch.enable", cdp.Object{"patterns": pages}, nil),
		extension.Do(ctx, nil, "beforeRestore", planOf(s.Rules.Get(), s.gate.address)),
	); err != nil {
		conn.Close()
		return err
	}
	go func() {
		defer conn.Close() // That lets all the others go.
		ctx, cancel := context.WithTimeout(life, raiseTimeout)
		defer cancel()
		// Any request that is older than the rules comes before this answer.
		if err := errors.Join(s.await(ctx), conn.Call(ctx, "", "Browser.getVersion", nil, nil)); err != nil {
			if life.Err() == nil {
				slog.Warn("restored tabs load unchecked", "because", err)
			}
			return
		}
		mu.Lock()
		early := waiting
		mu.Unlock()
		s.endBarred(ctx, conn, early)
	}()
	return nil
}

// endBarred ends the requests for pages that their tabs may not have. The extension sends those tabs to the gate.
func (s *Shared) endBarred(ctx context.Context, conn *cdp.Conn, requests []restored) {
	view := s.index.Known(ctx)
	for _, r := range requests {
		session := view.Owner(view.PlaceOf(r.FrameID))
		if session != "" && s.Decide(Request{Session: session, URL: r.Request.URL}).Access != access.Open {
			// This fails if the tab has been sent on already.
			_ = conn.Call(ctx, "", "Fetch.failRequest", cdp.Object{"requestId": r.RequestID, "errorReason": "Aborted"}, nil)
		}
	}
}
