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

	"tabwarden/agent/browser/private"
	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

// Private is the fence in a session's private Chrome. That gets the extension only once its session
// has rules, and then nothing of it but the network rules.
type Private struct {
	*Fence
	session string
	chrome  *private.Chrome
}

// NewPrivate returns the fence of a private Chrome. It must be served.
func NewPrivate(judge Judge, session string, chrome *private.Chrome) (*Private, error) {
	f, err := newFence(judge, true)
	if err != nil {
		return nil, err
	}
	f.writes.chrome, f.writes.open = chrome.Conn, chrome.Open
	f.writes.senderOf = func(_ context.Context, frame string) sender { return sender{session: session, page: frame} }
	return &Private{f, session, chrome}, nil
}

// IsPart says whether a target of a private Chrome is part of its fence, which no client may reach.
func IsPart(target cdp.Target) bool { return strings.HasPrefix(target.URL, extension.Origin) }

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
			err = p.keep(ctx, ctx, w, p.session)
			w.Close()
		}
		p.fail(ctx, err)
	}
}

// Ready says whether the session's calls may pass: it has no rules, or they are in force.
func (p *Private) Ready() bool {
	return p.inForce() || p.enforced.Get().by == nil && p.Rules.Get().SitesOf(p.session).Empty()
}

// Await waits until Ready.
func (p *Private) Await(ctx context.Context) error {
	if p.Ready() {
		return nil
	}
	return p.await(ctx)
}

func (p *Private) install(ctx context.Context) (*extension.Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, raiseTimeout)
	defer cancel()
	dir := filepath.Join(p.chrome.Folder(), "extension")
	if err := writeExtension(dir); err != nil {
		return nil, err
	}
	// Each browser context counts as incognito.
	if err := p.chrome.Call(ctx, "", "Extensions.loadUnpacked", cdp.Object{"path": dir, "enableInIncognito": true}, nil); err != nil {
		return nil, fmt.Errorf("loading the extension: %w", err)
	}
	return extension.Connect(ctx, p.chrome.Conn, "")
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
	for key := range strings.FieldsSeq("manifest_version name version version_name key host_permissions") {
		manifest[key] = whole[key]
	}
	raw, err = json.Marshal(manifest)
	return errors.Join(err, os.WriteFile(path, raw, 0o600))
}

// evict sends each page that is on a closed site to the gate, and empties each such frame. One that has gone needs nothing.
func (p *Private) evict(ctx context.Context) {
	pages, _ := p.chrome.Targets(ctx, "page")
	frames, _ := p.chrome.Targets(ctx, "iframe")
	for _, target := range slices.Concat(pages, frames) {
		r, to := Request{Session: p.session, Private: true, URL: target.URL, Part: target.Type == "iframe"}, "about:blank"
		if p.Decide(r).Access == access.Open {
			continue
		}
		if !r.Part {
			to = p.gate.evictionOf(p.session, target.URL)
		}
		p.tasks.Go(func() {
			if session, err := p.chrome.Attach(ctx, target.ID); err == nil {
				_ = p.chrome.Call(ctx, session, "Page.navigate", cdp.Object{"url": to}, nil)
				p.chrome.Detach(session)
			}
		})
	}
}
