package gateway

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/hidden"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome/cdp"
)

// nameCheck refuses a call that names a closed site's data, or a hidden file. See policy.NamedBy.
type nameCheck struct{ *request }

func (r nameCheck) run() error {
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
func (r nameCheck) checkTunnel(messages []string) error {
	if !r.c.sites().Empty() {
		return r.refusal("it could get round this session's site rules, so attach with flatten: true")
	}
	for _, message := range messages {
		carried, err := parseCall([]byte(message))
		if err != nil {
			return err
		}
		inner := nameCheck{&request{call: carried, c: r.c, on: r.on, backend: r.backend}}
		if rule := policy.ForPrivate(carried.method); rule.Action == policy.Refuse {
			return inner.refusal(rule.Why)
		}
		if err := inner.run(); err != nil {
			return err
		}
		params, _ := r.read(nil) // It has been read once already.
		params["message"] = encode(string(inner.encode()))
		r.params = encode(params)
	}
	return r.backend.guardFiles()
}

// mayNameTooMuch spares most calls from being read, such as each that lets an intercepted request go on.
func (r nameCheck) mayNameTooMuch(subject policy.Subject) bool {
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

// waits says whether run may wait, for the disk or for Chrome.
func (r nameCheck) waits() bool {
	subject := policy.NamedBy(r.method).Subject
	return subject != policy.SiteData && subject != policy.Answers && r.mayNameTooMuch(subject)
}

func (r nameCheck) checkName(subject policy.Subject, name string) (err error) {
	g := r.c.gateway
	switch subject {
	case policy.SiteData:
		return r.checkData(name)
	case policy.ReadsFiles, policy.OpensFiles:
		err = g.filesOf(r.c.session).Upload(name)
		if err == nil && subject == policy.OpensFiles {
			return r.backend.guardFiles()
		}
	case policy.WritesFiles:
		if filepath.IsAbs(name) { // Any other is refused for that.
			err = g.hiddenFolders().Path(name)
		}
	default:
		if r.backend.isPrivate() && policy.IsDevTools(name) {
			return r.refusal(policy.ReadsAnyFile)
		}
		err = g.checkAddress(r.c.session, name)
		if err == nil && subject == policy.Opens && hidden.IsLocal(name) {
			return r.backend.guardFiles()
		}
	}
	if err != nil {
		return r.block(name, err.Error())
	}
	return nil
}

func (r nameCheck) checkData(key string) error {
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

// names returns the texts that some of a call's parameters hold, and rewrites those so that Chrome gets the same.
func (r nameCheck) names(paths []string) (names []string, err error) {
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
func (r nameCheck) isDragOver() bool {
	var kind string
	_, err := r.read(cdp.Object{"type": &kind})
	return err == nil && r.method == "Input.dispatchDragEvent" && kind != "drop"
}

func (r nameCheck) noteUploads(paths []string) {
	if len(paths) == 0 {
		return
	}
	var page struct{ TargetInfo cdp.Target }
	_ = r.backend.askBrowser("Target.getTargetInfo", cdp.Object{"targetId": r.on.target}, &page) // With no address, the upload is still recorded.
	for _, path := range paths {
		r.note(activity.Uploaded(r.c.session, r.on.place.Tab, page.TargetInfo.URL, path))
	}
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// siftAnswer takes the closed cookies out of a response that the client gives to an intercepted request,
// since Chrome would store them. To refuse the call would leave the request hanging.
func (r nameCheck) siftAnswer() error {
	var (
		id      string
		headers []header
		binary  []byte
	)
	params, err := r.read(cdp.Object{"requestId": &id, "responseHeaders": &headers, "binaryResponseHeaders": &binary})
	if err != nil {
		return err
	}
	if headers == nil && bytes.Contains(bytes.ToLower(binary), []byte("set-cookie")) {
		for line := range strings.SplitSeq(strings.Trim(string(binary), "\x00"), "\x00") {
			name, value, _ := strings.Cut(line, ":")
			headers = append(headers, header{strings.TrimSpace(name), strings.TrimSpace(value)})
		}
	}
	if headers == nil {
		return nil
	}
	sites, address := r.c.sites(), r.on.sieve.Address(id)
	open := slices.DeleteFunc(headers, func(h header) bool { return !jar.HeaderIsOpen(sites, address, h.Name, h.Value) })
	if len(open) < len(headers) {
		r.note(activity.Blocked(r.c.session, r.on.place.Tab, address, "the client's own response would have set a cookie that is closed to this session"))
	}
	delete(params, "binaryResponseHeaders")
	params["responseHeaders"] = encode(open)
	r.params = encode(params)
	return nil
}
