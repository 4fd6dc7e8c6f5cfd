// Package link is a browser session of the agent's own on Chrome's pipe, which is opened again when it ends.
package link

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/thejerf/suture/v4"

	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

const connectTimeout = 10 * time.Second

// Keep runs services until ctx ends, and starts each again when it fails.
func Keep(ctx context.Context, services ...suture.Service) error {
	monitor, failed := monitorOf(ctx), map[string]bool{}
	defer func() {
		for name := range failed {
			monitor.forget(name)
		}
	}()
	keeper := suture.New("chrome", suture.Spec{
		FailureThreshold: 3, FailureBackoff: 500 * time.Millisecond, PassThroughPanics: true,
		EventHook: func(event suture.Event) {
			if failure, ok := event.(suture.EventServiceTerminate); ok && ctx.Err() == nil {
				slog.Warn("connecting to Chrome again", "for", failure.ServiceName, "because", failure.Err)
				monitor.failed(failure.ServiceName)
				failed[failure.ServiceName] = true
			}
		},
	})
	for _, service := range services {
		keeper.Add(service)
	}
	return keeper.Serve(ctx)
}

// Link is the connection. Set its fields before use.
type Link struct {
	Name   string    // for the log
	Chrome *cdp.Conn // within which it is opened
	// Prepare, if set, readies each new connection before anyone else gets it.
	Prepare func(ctx context.Context, conn *cdp.Conn) error
	// OnEvent, if set, gets the events that are for no Visit. It must not wait for a call.
	OnEvent func(conn *cdp.Conn, event cdp.Message)
	// OnLoss, if set, is called after the last event of each connection.
	OnLoss func()

	conn    latest.Value[*cdp.Conn]
	failure latest.Value[error] // of the last connection
	visits  sync.Map            // of *Visit, by DevTools session id
}

func (l *Link) String() string { return l.Name }

// Serve connects, and returns when the connection dies or ctx ends.
func (l *Link) Serve(ctx context.Context) error {
	err := l.serve(ctx)
	if ctx.Err() == nil {
		l.failure.Set(err)
	}
	return err
}

func (l *Link) serve(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var conn *cdp.Conn
	dialled := make(chan struct{})
	conn, err := l.Chrome.Open(brief, func(event cdp.Message) {
		<-dialled
		l.route(conn, event)
	})
	close(dialled)
	if err != nil {
		return err
	}
	defer l.hangUp(conn)
	if l.Prepare != nil {
		if err := l.Prepare(brief, conn); err != nil {
			return err
		}
	}
	l.conn.Set(conn)
	select {
	case <-conn.Done():
		return conn.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Link) hangUp(conn *cdp.Conn) {
	l.conn.Set(nil)
	conn.Close()
	<-conn.Done()
	for _, visit := range l.visits.Range {
		visit.(*Visit).end()
	}
	if l.OnLoss != nil {
		l.OnLoss()
	}
}

// Conn waits for a live connection.
func (l *Link) Conn(ctx context.Context) (*cdp.Conn, error) {
	conn, up := l.conn.Await(ctx, func(conn *cdp.Conn) bool { return conn != nil && conn.Err() == nil })
	if !up {
		return nil, fmt.Errorf("waiting for Chrome: %w", errors.Join(ctx.Err(), l.failure.Get()))
	}
	return conn, nil
}

// Call makes a call in the browser's own session.
func (l *Link) Call(ctx context.Context, method string, params, result any) error {
	conn, err := l.Conn(ctx)
	if err != nil {
		return err
	}
	return conn.Call(ctx, "", method, params, result)
}

func (l *Link) route(conn *cdp.Conn, event cdp.Message) {
	if event.Method == "Target.detachedFromTarget" {
		if visit, ok := l.visits.Load(cdp.Params[struct{ SessionID string }](event).SessionID); ok {
			visit.(*Visit).end()
		}
	}
	if visit, ok := l.visits.Load(event.Session); ok {
		visit.(*Visit).listen(event)
	} else if l.OnEvent != nil {
		l.OnEvent(conn, event)
	}
}
