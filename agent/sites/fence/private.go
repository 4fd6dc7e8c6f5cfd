package fence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

const (
	extensionOrigin = "chrome-extension://" + extension.ID + "/"
	lookEvery       = 10 * time.Millisecond // for a worker that is starting
)

// Private is the fence in a session's private Chrome. That gets the extension only once its session
// has rules, and then nothing of it but the network rules.
type Private struct {
	*Fence
	session string
	chrome  private.Instance
}

// NewPrivate returns the fence of a private Chrome. It must be served.
func NewPrivate(judge Judge, session string, chrome private.Instance) (*Private, error) {
	f, err := newFence(judge, true)
	if err != nil {
		return nil, err
	}
	return &Private{f, session, chrome}, nil
}

// IsPart says whether a target of a private Chrome is part of its fence, which no client may reach.
func IsPart(target cdp.Target) bool { return strings.HasPrefix(target.URL, extensionOrigin) }

// Serve enforces the rules until ctx ends.
func (p *Private) Serve(ctx context.Context) {
	defer p.tasks.Wait()
	p.tasks.Go(func() { p.serveGate(ctx) })
	p.Rules.Await(ctx, func(rules access.Rules) bool { return !rules.SitesOf(p.session).Empty() })
	p.tasks.Go(func() {
		for enforced := range p.enforced.Follow(ctx) {
			if enforced.by != nil {
				p.evict(ctx)
			}
		}
	})
	for ctx.Err() == nil {
		w, err := p.install(ctx)
		if err == nil {
			err = p.keep(ctx, w, p.session)
		}
		p.fail(ctx, err)
	}
}

// Ready says whether the session's calls may pass: it has no rules, or they are in force.
func (p *Private) Ready() bool {
	enforced := p.enforced.Get()
	return p.stands(enforced) || enforced.by == nil && p.Rules.Get().SitesOf(p.session).Empty()
}

// Await waits until Ready.
func (p *Private) Await(ctx context.Context) error {
	if p.Ready() {
		return nil
	}
	return p.await(ctx)
}

// privateWorker is the worker of extension/src/private.js.
type privateWorker struct {
	chrome  private.Instance
	session string
}

func (w privateWorker) Do(ctx context.Context, value any, command string, args ...any) error {
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	return w.evaluate(ctx, fmt.Sprintf("tabwarden(%q, %s)", command, list), value)
}

func (w privateWorker) evaluate(ctx context.Context, expression string, value any) error {
	var outcome struct {
		Result           struct{ Value any }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	outcome.Result.Value = value
	err := w.chrome.Call(ctx, w.session, "Runtime.evaluate", cdp.Object{"expression": expression, "awaitPromise": true, "returnByValue": true}, &outcome)
	if err == nil && outcome.ExceptionDetails != nil {
		return errors.New(outcome.ExceptionDetails.Exception.Description)
	}
	return err
}

func (p *Private) install(ctx context.Context) (w privateWorker, err error) {
	ctx, cancel := context.WithTimeout(ctx, raisePatience)
	defer cancel()
	dir := filepath.Join(p.chrome.Folder(), "extension")
	if err := writeExtension(dir); err != nil {
		return w, err
	}
	// Each browser context counts as incognito.
	if err := p.chrome.Call(ctx, "", "Extensions.loadUnpacked", cdp.Object{"path": dir, "enableInIncognito": true}, nil); err != nil {
		return w, fmt.Errorf("loading the extension: %w", err)
	}
	w.chrome = p.chrome
	for started := false; !started && err == nil; time.Sleep(lookEvery) {
		if w.session != "" {
			err = w.evaluate(ctx, "'tabwarden' in globalThis", &started)
			continue
		}
		var workers []cdp.Target
		if workers, err = p.targets(ctx, "service_worker"); slices.ContainsFunc(workers, IsPart) {
			w.session, err = p.attach(ctx, workers[slices.IndexFunc(workers, IsPart)])
		}
	}
	return w, err
}

// writeExtension writes the extension, with a manifest that asks for no more than its network rules need.
func writeExtension(dir string) error {
	path := filepath.Join(dir, "manifest.json")
	if err := extension.Write(dir); err != nil {
		return err
	}
	var whole cdp.Object
	raw, err := os.ReadFile(path)
	if err = errors.Join(err, json.Unmarshal(raw, &whole)); err != nil {
		return err
	}
	manifest := cdp.Object{
		"permissions": []string{"declarativeNetRequest", "declarativeNetRequestFeedback"},
		"background":  cdp.Object{"service_worker": "private.js", "type": "module"},
	}
	for key := range strings.FieldsSeq("manifest_version name version key host_permissions") {
		manifest[key] = whole[key]
	}
	raw, err = json.Marshal(manifest)
	return errors.Join(err, os.WriteFile(path, raw, 0o600))
}

func (p *Private) targets(ctx context.Context, kind string) ([]cdp.Target, error) {
	var all struct{ TargetInfos []cdp.Target }
	err := p.chrome.Call(ctx, "", "Target.getTargets", cdp.Object{"filter": []cdp.Object{{"type": kind}}}, &all)
	return all.TargetInfos, err
}

func (p *Private) attach(ctx context.Context, target cdp.Target) (session string, err error) {
	var attached struct{ SessionID string }
	err = p.chrome.Call(ctx, "", "Target.attachToTarget", cdp.Object{"targetId": target.ID, "flatten": true}, &attached)
	return attached.SessionID, err
}

// evict sends each page that is on a closed site to the gate, and empties each such frame. One that has gone needs nothing.
func (p *Private) evict(ctx context.Context) {
	pages, _ := p.targets(ctx, "page")
	frames, _ := p.targets(ctx, "iframe")
	for _, target := range slices.Concat(pages, frames) {
		r, to := Request{Session: p.session, URL: target.URL, Part: target.Type == "iframe"}, "about:blank"
		if p.Decide(r).Access == access.Open {
			continue
		}
		if !r.Part {
			to = p.gate.evictionOf(p.session, target.URL)
		}
		p.tasks.Go(func() {
			if session, err := p.attach(ctx, target); err == nil {
				_ = p.chrome.Call(ctx, session, "Page.navigate", cdp.Object{"url": to}, nil)
				_ = p.chrome.Call(ctx, "", "Target.detachFromTarget", cdp.Object{"sessionId": session}, nil)
			}
		})
	}
}

// WithoutDashboard adds to a private Chrome's flags, so that it cannot reach the dashboard's port even with no extension.
func WithoutDashboard(flags []string, port int) []string {
	const resolver = "--host-resolver-rules="
	var rules []string
	for host := range strings.FieldsSeq("localhost localhost. *.localhost *.localhost. 127.* 0.0.0.0 [::*]") {
		rules = append(rules, fmt.Sprintf("MAP %s:%d ~NOTFOUND", host, port))
	}
	theirs := "" // Of several, Chrome heeds only the last.
	for _, flag := range flags {
		if value, found := strings.CutPrefix(flag, resolver); found {
			theirs = "," + value
		}
	}
	return append(slices.Clone(flags), resolver+strings.Join(rules, ",")+theirs)
}
