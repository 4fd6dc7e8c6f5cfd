package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/home/config"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/hidden"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome/cdp"
)

// checkNames refuses a call that names a closed site's data, or a hidden file. See policy.NamedBy.
func (r *request) checkNames() error {
	named := policy.NamedBy(r.method)
	if !r.mayNameTooMuch(named.Subject) {
		return nil
	}
	if named.Subject == policy.Answers {
		return r.siftAnswer()
	}
	names, err := r.names(named.Params)
	if err != nil {
		return err
	}
	if named.Subject == policy.Tunnels {
		return r.checkTunnel(names)
	}
	for _, name := range names {
		if err := r.checkName(named.Subject, name); err != nil {
			return err
		}
	}
	if (named.Subject == policy.ReadsFiles || named.Subject == policy.OpensFiles) && !r.isDragOver() {
		r.noteUploads(names)
	}
	return nil
}

// checkTunnel checks the call that a call carries, if it shows one. No reply or event is sifted on that way.
func (r *request) checkTunnel(messages []string) error {
	if !r.c.sites().Empty() {
		return r.refusal("it could get round this session's site rules, so attach with flatten: true")
	}
	for _, message := range messages {
		carried, err := parseCall([]byte(message))
		if err != nil {
			return err
		}
		inner := &request{call: carried, c: r.c, on: r.on, twin: r.twin}
		if rule := policy.ForPrivate(carried.method); rule.Action == policy.Refuse {
			return inner.refusal(rule.Why)
		}
		if err := inner.checkNames(); err != nil {
			return err
		}
		params, _ := r.read(nil) // It has been read once already.
		params["message"] = encode(string(inner.encode()))
		r.params = encode(params)
	}
	return r.guardFiles()
}

// mayNameTooMuch spares most calls from being read, such as each that lets an intercepted request go on.
func (r *request) mayNameTooMuch(subject policy.Subject) bool {
	switch subject {
	case policy.NoSubject:
		return false
	case policy.SiteData, policy.Answers:
		return !r.c.sites().Empty()
	case policy.Loads:
		return strings.Contains(string(r.params), `"url"`) || strings.Contains(string(r.params), `\u`)
	}
	return true
}

// checkWaits says whether checkNames may wait, for the disk or for Chrome.
func (r *request) checkWaits() bool {
	subject := policy.NamedBy(r.method).Subject
	return subject != policy.SiteData && subject != policy.Answers && r.mayNameTooMuch(subject)
}

func (r *request) checkName(subject policy.Subject, name string) (err error) {
	g := r.c.gateway
	switch subject {
	case policy.SiteData:
		return r.checkData(name)
	case policy.ReadsFiles, policy.OpensFiles:
		if err = g.filesOf(r.c.session).Upload(name); err == nil && subject == policy.OpensFiles {
			return r.guardFiles()
		}
	case policy.WritesFiles:
		if filepath.IsAbs(name) { // Any other is refused for that.
			err = g.hiddenFolders().Path(name)
		}
	default:
		if r.twin != nil && policy.IsDevTools(name) {
			return r.refusal(policy.ReadsAnyFile)
		}
		if err = g.checkAddress(r.c.session, name); err == nil && subject == policy.Opens && hidden.IsLocal(name) {
			return r.guardFiles()
		}
	}
	if err != nil {
		return r.block(name, err.Error())
	}
	return nil
}

func (r *request) checkData(key string) error {
	sites := r.c.sites()
	decision := sites.Data(key)
	var types string
	if _, err := r.read(cdp.Object{"storageTypes": &types}); err != nil {
		return err
	}
	// Chrome clears cookies by registered domain.
	if decision.Access == access.Open && (strings.Contains(types, "cookies") || strings.Contains(types, "all")) {
		origin, _, _ := strings.Cut(key, "^")
		decision = jar.Around(sites, origin)
	}
	if decision.Access != access.Open {
		key, _, _ = strings.Cut(key, "|")
		return r.block(key, decision.Why())
	}
	return nil
}

// guardFiles returns once the pages of the request's Chrome are kept from hidden files.
func (r *request) guardFiles() error {
	if r.twin == nil {
		return r.c.files.Expect(r.c.ctx, r.c.session)
	}
	return r.twin.files.Expect(r.c.ctx)
}

// names returns the texts that some of a call's parameters hold, and rewrites those so that Chrome gets the same.
func (r *request) names(paths []string) (names []string, err error) {
	params, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		found, err := params.texts(path)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	r.params = encode(params)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

// texts reads the text or the list of texts at a path with dots in it.
func (f fields) texts(path string) (texts []string, err error) {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		var one string
		if json.Unmarshal(f[key], &one) == nil {
			return []string{one}, nil
		}
		err = f.get(key, &texts)
		return texts, err
	}
	var inner fields
	if err := f.get(key, &inner); err != nil || inner == nil {
		return nil, err
	}
	texts, err = inner.texts(rest)
	f[key] = encode(inner)
	return texts, err
}

// isDragOver says whether a call only moves files over a page, which gets them when they are dropped.
func (r *request) isDragOver() bool {
	var kind string
	_, err := r.read(cdp.Object{"type": &kind})
	return err == nil && r.method == "Input.dispatchDragEvent" && kind != "drop"
}

func (r *request) noteUploads(paths []string) {
	if len(paths) == 0 {
		return
	}
	var page struct{ TargetInfo cdp.Target }
	target := cdp.Object{"targetId": r.on.target}
	// With no address, the upload is still recorded.
	if r.twin != nil {
		_ = r.twin.Call(r.c.ctx, "", "Target.getTargetInfo", target, &page)
	} else {
		_ = r.c.index.Link().Call(r.c.ctx, "Target.getTargetInfo", target, &page)
	}
	for _, path := range paths {
		r.note(activity.Uploaded(r.c.session, r.on.place.Tab, page.TargetInfo.URL, path))
	}
}

// block records that a call was kept from a site or a file, and returns its error.
func (r *request) block(name, why string) error {
	event := activity.Blocked(r.c.session, r.on.place.Tab, name, why)
	event.Method = r.method
	r.note(event)
	return fmt.Errorf("%s is refused: %s", r.method, why)
}

func (r *request) note(event activity.Event) {
	event.Private = r.twin != nil
	r.c.gateway.record(event)
}

func inPrivate(event activity.Event) activity.Event {
	event.Private = true
	return event
}

func (c *client) sites() access.Sites { return c.gateway.rules.Get().SitesOf(c.session) }

func (g *Gateway) hiddenFolders() (folders hidden.Folders) {
	if g.Hidden != nil {
		folders = g.Hidden()
	}
	for _, profile := range private.Profiles() {
		folders = append(folders, hidden.Folder{Path: profile, What: "a private Chrome's profile"})
	}
	return folders
}

// filesOf is what a session may not read.
func (g *Gateway) filesOf(session string) hidden.Folders {
	folders := g.hiddenFolders()
	home, err := os.UserHomeDir()
	if err != nil || g.rules.Get().Of(session).Allows(config.Files) {
		return folders
	}
	var open []string
	if g.ChatFolders != nil {
		open = g.ChatFolders(session)
	}
	return append(folders, hidden.Personal(home, open)...)
}

// ExpectPage is for a page that is opened for a session by no call of a client's. It fails if that is a
// hidden file or on a closed site, and may wait for the person's answer.
func (g *Gateway) ExpectPage(ctx context.Context, session, address string) error {
	if err := g.admitPage(ctx, session, address); err != nil {
		return err
	}
	if err := g.checkAddress(session, address); err != nil {
		g.record(activity.Blocked(session, 0, address, err.Error()))
		return err
	}
	if shared := g.shared.Get(); shared != nil && hidden.IsLocal(address) {
		return shared.files.Expect(ctx, session)
	}
	return nil
}

// checkAddress fails if an address is of a file that is hidden from sessions.
func (g *Gateway) checkAddress(session, address string) error {
	if !hidden.IsLocal(address) {
		return nil
	}
	return g.filesOf(session).Address(address)
}

// CheckUpload fails if a file or a folder is hidden from every session, or holds something that is.
func (g *Gateway) CheckUpload(path string) error { return g.hiddenFolders().Upload(path) }
