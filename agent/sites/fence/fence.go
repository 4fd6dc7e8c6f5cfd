// Package fence keeps a session's requests from the sites that are closed to it.
//
// The fence itself is made of Chrome's declarative network rules, which the extension keeps (see
// extension/src/sites). They cost a request next to nothing, and hold while the agent is away. They
// can only block or redirect, so a page is redirected to the gate: a server of the agent's, which
// explains, or waits for the person's answer and sends the request on.
package fence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/sites/access"
)

const (
	raiseTimeout = 20 * time.Second // for Chrome to take the rules
	retryAfter   = time.Second
	maxAsking    = 64 // blocked requests that wait for an answer at once
)

// Fence is the fence in one Chrome.
type Fence struct {
	Judge
	private bool
	gate    *gate
	writes  *writes

	enforced latest.Value[standing]
	refusal  latest.Value[string] // why Chrome will not take the rules, so that the sessions are closed off
	failure  latest.Value[error]
	asking   chan struct{}
	tasks    sync.WaitGroup
}

// standing is the rules that a worker has put in force.
type standing struct {
	by    worker
	sites *access.SiteBook
}

// worker is the extension's worker.
type worker interface {
	Do(ctx context.Context, value any, command string, args ...any) error
	Listen(kind string, hear func(json.RawMessage))
}

func newFence(judge Judge, private bool) (*Fence, error) {
	f := &Fence{Judge: judge, private: private, asking: make(chan struct{}, maxAsking)}
	var err error
	if f.gate, err = openGate(); err != nil {
		return nil, fmt.Errorf("opening a port for the site rules: %w", err)
	}
	f.Judge.gate, f.writes = f.gate.address, &writes{fence: f}
	return f, nil
}

// stands says whether the rules as they are now are in force.
func (f *Fence) stands(s standing) bool { return s.by != nil && s.sites == f.Rules.Get().Sites }

// inForce says whether calls may pass now.
func (f *Fence) inForce() bool { return f.stands(f.enforced.Get()) && f.refusal.Get() == "" }

// await returns once Chrome has the rules as they are now.
func (f *Fence) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	if _, up := f.enforced.Await(ctx, f.stands); !up {
		return fmt.Errorf("the site rules are not in force in Chrome, so nothing passes; see `tabwarden status`: %w", errors.Join(f.failure.Get(), ctx.Err()))
	}
	if problems := f.Problems(); len(problems) > 0 {
		return errors.New(problems[0].Message)
	}
	return nil
}

// Problems lists what keeps the rules from Chrome.
func (f *Fence) Problems() []health.Problem {
	if why := f.refusal.Get(); why != "" {
		return []health.Problem{health.RulesRefused.With(strings.TrimSuffix(why, "."))}
	}
	return nil
}

func (f *Fence) hearRefusal(told json.RawMessage) {
	var why string
	_ = json.Unmarshal(told, &why) // The worker wrote it with JSON.stringify.
	if why == f.refusal.Get() {
		return
	}
	f.refusal.Set(why)
	if f.OnProblem != nil {
		f.OnProblem()
	}
}

// keep has a worker enforce the rules, and each change in them, until ctx ends or it fails. Writes are held for as long as life lasts.
func (f *Fence) keep(ctx, life context.Context, w worker, args ...any) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer f.enforced.Set(standing{})
	w.Listen("block", func(told json.RawMessage) { f.hearBlock(ctx, told) })
	w.Listen("refusal", f.hearRefusal)
	var told plan
	for rules := range f.Rules.Follow(ctx) {
		next := planOf(rules, f.gate.address)
		if err := f.writes.hold(ctx, life, next.confirmed()); err != nil {
			return fmt.Errorf("holding writes: %w", err)
		}
		if next.Held = true; !reflect.DeepEqual(next, told) {
			if err := w.Do(ctx, nil, "fence", append([]any{next}, args...)...); err != nil {
				return err
			}
			told = next
		}
		f.enforced.Set(standing{w, rules.Sites})
	}
	return nil
}

// fail notes why the rules are not in force, and waits a little.
func (f *Fence) fail(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	if f.failure.Set(err); errors.Is(err, errors.ErrUnsupported) {
		<-ctx.Done()
	}
	select {
	case <-time.After(retryAfter):
		slog.Warn("giving Chrome the site rules again", "because", err)
	case <-ctx.Done():
	}
}

// block is a request that Chrome has blocked.
type block struct {
	Session, URL, Type string
	Tab                int
}

// hearBlock records what Chrome blocks. A frame or a script's request for a site that asks raises
// the ask, so that the next one can pass. A picture or a tracker is not worth the person's time.
func (f *Fence) hearBlock(ctx context.Context, told json.RawMessage) {
	var b block
	_ = json.Unmarshal(told, &b) // The worker wrote it with JSON.stringify.
	r := Request{Session: b.Session, Tab: b.Tab, Private: f.private, URL: b.URL, Part: b.Type != "main_frame"}
	decision := f.Decide(r)
	if decision.Access != access.Open {
		_ = f.refuse(r, decision.Why())
	}
	socket := access.Write{Method: access.Socket, URL: b.URL}
	if decision.Access == access.Open && b.Type == "websocket" && f.Confirm != nil && f.Rules.Get().SitesOf(b.Session).Waits(socket) {
		f.aside(func() { f.Confirm(ctx, socket, model.Ask{Session: b.Session, Tab: b.Tab}) })
	}
	if decision.Access == access.Ask && (b.Type == "sub_frame" || b.Type == "xmlhttprequest" || b.Type == "websocket") {
		f.aside(func() { f.ask(ctx, b.Session, decision.Site) })
	}
}

func (f *Fence) aside(ask func()) {
	select {
	case f.asking <- struct{}{}:
		go func() {
			defer func() { <-f.asking }()
			ask()
		}()
	default: // Most of those that wait are for this same site.
	}
}
