package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

// These two have Chrome's own words, so that what is not the session's looks like nothing at all.
var (
	errNoTarget  = &cdp.Error{Code: codeBadParams, Message: "No target with given id found"}
	errNoSession = &cdp.Error{Code: codeNoSession, Message: "Session with given id not found."}
)

// errLater means that the reply is somebody else's job: Chrome's, or a task's.
var errLater = errors.New("answered later")

// request is a call that has been admitted, with its DevTools session and the ownership of the moment.
type request struct {
	call
	key  callKey
	on   *attachment
	view view
}

func (c *client) fromClient(raw []byte) {
	call, err := parseCall(raw)
	r := &request{call: call, key: callKey{call.session, int(call.id)}}
	if err == nil {
		err = c.admit(r)
	}
	if err != nil {
		c.write(encodeReply(r.key, nil, err))
		return
	}
	if result, err := c.handle(r); !errors.Is(err, errLater) {
		c.reply(r.key, result, err)
	}
}

// admit finds a call's DevTools session and counts the call as pending.
func (c *client) admit(r *request) error {
	r.view = c.ownership()
	c.mu.Lock()
	defer c.mu.Unlock()
	r.on = c.attachments[r.session]
	_, repeated := c.pending[r.key]
	switch {
	case !c.mayUse(r.view, r.on):
		return errNoSession
	case repeated:
		return fmt.Errorf("the id %d already awaits a reply", r.id)
	case len(c.pending) >= maxPending:
		return fmt.Errorf("%d calls await a reply, which is the limit: wait for some", maxPending)
	}
	c.pending[r.key] = nil
	return nil
}

func (c *client) handle(r *request) (result any, err error) {
	rules := c.gateway.rules.Get()
	rule := policy(r.method, r.on.tab == 0, rules.Allow)
	if rule.action == refuse {
		return nil, c.refusal(r, rule.why)
	}
	if acts(r.method) {
		if (rules.PausedAll || slices.Contains(rules.Paused, c.session)) && !loadsClientLibrary(r) {
			return c.refuseWhilePaused(r)
		}
		if r.on.tab != 0 {
			c.whenAnswered(r, c.keeper.use(r.view, r.on.tab))
		}
		if rule.action == navigate || rule.action == useMouse || rule.action == pressKey {
			c.lastUsed.Store(int64(r.on.tab))
		}
	}
	switch rule.action {
	case pretend:
		return nil, nil
	case hangUp:
		c.reply(r.key, nil, nil)
		c.hangUp()
		return nil, errLater
	case passIfOwned:
		return nil, c.passIfOwned(r)
	case listTargets:
		return c.listTargets(r)
	case openTab:
		return nil, c.openTab(r)
	case autoAttach:
		return nil, c.setAutoAttach(r)
	case discover:
		return nil, c.setDiscovery(r)
	case routeDownloads:
		return nil, c.routeDownloads(r)
	case cancelDownload:
		return nil, c.cancelDownload(r)
	case navigate:
		return nil, c.navigate(r)
	case pressKey:
		return nil, c.pressKey(r)
	case useMouse:
		return nil, c.useMouse(r, rules.PopupsBehind)
	}
	if r.method == "Runtime.runIfWaitingForDebugger" {
		return nil, c.runPopup(r)
	}
	return nil, c.forward(r)
}

// forward passes a call to Chrome. Its tab may have been taken back while the call was waiting.
func (c *client) forward(r *request) error {
	if !c.mayUse(c.ownership(), r.on) {
		return errNoSession
	}
	if err := c.chrome.Write(r.encode()); err != nil {
		return err
	}
	return errLater
}

func (c *client) whenAnswered(r *request, do func()) {
	c.mu.Lock()
	then, waiting := c.pending[r.key]
	if waiting {
		c.pending[r.key] = append(then, do)
	}
	c.mu.Unlock()
	if !waiting {
		do()
	}
}

func (c *client) refusal(r *request, why string) error {
	c.gateway.OnRefusal(c.session, r.method, why)
	return fmt.Errorf("%s is refused: %s", r.method, why)
}

func (c *client) refuseWhilePaused(r *request) (any, error) {
	err := c.refusal(r, fmt.Sprintf("the person has paused session %q; wait until they resume it", c.session))
	if r.method != "Runtime.evaluate" && r.method != "Runtime.callFunctionOn" {
		return nil, err
	}
	// Playwright reports every protocol error of these two as a navigation. An exception keeps its text.
	thrown := cdp.Object{"type": "object", "subtype": "error", "className": "Error", "description": "Error: tabwarden: " + err.Error()}
	details := cdp.Object{"exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": thrown}
	return cdp.Object{"result": thrown, "exceptionDetails": details}, nil
}

// loadsClientLibrary recognises Playwright and Puppeteer defining their helpers in a page. They try
// that once for each page, so a refusal would outlast the pause.
func loadsClientLibrary(r *request) bool {
	return r.method == "Runtime.evaluate" && bytes.Contains(r.params[:min(len(r.params), 120)], []byte("const module = {};"))
}

func (c *client) navigate(r *request) error {
	if _, err := c.readURL(r); err != nil {
		return err
	}
	return c.forward(r)
}

// readURL returns the address that a call wants to open, or refuses the call.
func (c *client) readURL(r *request) (string, error) {
	var address string
	if _, err := r.read(cdp.Object{"url": &address}); err != nil {
		return "", err
	}
	if controlsChrome(address) {
		return "", c.refusal(r, "that page controls the person's tabs or the whole browser")
	}
	return address, nil
}

// controlPages start the names of the chrome:// pages that list other tabs or end the browser.
var controlPages = strings.Fields(`browser-crash crashbrowser discards extensions hang history inducebrowser inspect
	kill quit restart settings tab-search tab-strip uithreadhang`)

func controlsChrome(address string) bool {
	// Chrome ignores these characters in an address, and how many slashes follow its scheme.
	address = strings.ToLower(strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, address))
	scheme, rest, _ := strings.Cut(strings.ReplaceAll(address, "view-source:", ""), ":")
	host := strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = host[strings.LastIndex(host, "@")+1:]
	if plain, err := url.PathUnescape(host); err == nil {
		host = strings.ToLower(plain)
	}
	switch scheme {
	case "chrome", "about":
		return slices.ContainsFunc(controlPages, func(page string) bool { return strings.HasPrefix(host, page) })
	case "chrome-extension":
		return strings.HasPrefix(host, extension.ID)
	}
	return scheme == "devtools"
}
