// Package dashboard serves the page that shows every session, lets the person take a tab over, and
// charts the past. It is a client of the control API, as the menu is.
//
// The page itself is public and holds no data. All else takes the key: see guard.go. What changes
// comes over one WebSocket (socket.go), and the rest is asked for (api.go).
package dashboard

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
)

// Path is where the page is. It tells a dashboard from any other page, whichever port a tunnel gives it.
const Path = "/tabwarden-dashboard/"

//go:embed page
var files embed.FS

// Agent is what the dashboard shows and steers.
type Agent interface {
	api.Agent
	// SessionTabs lists the sessions' tabs as they were last seen, private ones too.
	SessionTabs(ctx context.Context) []Tab
	Opener(tab model.Tab) viewer.Opener
	// TakeOver says that a session's writes are the person's own, until ctx ends.
	TakeOver(ctx context.Context, session string)
}

// Tab is a session's tab.
type Tab struct {
	model.Tab
	Current bool // it is the one that its session asks about, or last worked in
}

// Server is the dashboard. Set its fields before use.
type Server struct {
	Agent    Agent
	Activity *activity.Log
	Record   *verdicts.Record
	Machine  string // the host's name
	// Secret is what addresses and the key are made from, and a channel that is closed when that may
	// have changed. A new secret shuts every open page out.
	Secret func() (string, <-chan struct{})

	pages  atomic.Int32 // that are connected
	pauses pauses
}

// Serve answers on a loopback listener until ctx ends, and returns once every page has been let go.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var serving sync.RWMutex // Server.Close does not wait for WebSockets.
	routes := s.routes()
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			routes.ServeHTTP(w, r)
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	serving.Lock()
	defer serving.Unlock()
	return nil
}

func (s *Server) routes() http.Handler {
	page, _ := fs.Sub(files, "page")
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", http.RedirectHandler(Path, http.StatusFound))
	routes.Handle("GET "+Path, http.StripPrefix(Path, http.FileServerFS(page)))
	routes.HandleFunc("POST "+Path+"api/enter", s.enter)
	routes.HandleFunc("GET "+Path+"api/socket", s.socket)
	routes.Handle("POST "+Path+"api/do", s.keyed(call(s.do)))
	routes.Handle("POST "+Path+"api/replay", s.keyed(call(s.replay)))
	routes.Handle("POST "+Path+"api/step-picture", s.keyed(call(s.stepPicture)))
	routes.Handle("POST "+Path+"api/ask-picture", s.keyed(call(s.askPicture)))
	routes.Handle("POST "+Path+"api/history", s.keyed(call(s.history)))
	routes.Handle("POST "+Path+"api/open", s.keyed(call(s.open)))
	routes.Handle("POST "+Path+"api/picture", s.keyed(call(s.picture)))
	return guard(routes)
}
