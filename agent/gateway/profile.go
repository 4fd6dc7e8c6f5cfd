package gateway

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"tabwarden/agent/browser/targets"
	"tabwarden/chrome/cdp"
)

// Chrome applies a browser-level call to the profile that the person last used, which may be another
// of theirs. Named by its id, ours is either used or refused.

var errOtherProfile = errors.New("the person last used another Chrome profile, and Chrome would apply it there: " +
	"ask them to click a window of the shared one")

// errNoContext has Chrome's own words.
func errNoContext(id string) error {
	return &cdp.Error{Code: codeBadParams, Message: "Failed to find browser context for id " + id}
}

// inProfile makes the call for the shared profile, or fails with errOtherProfile.
func inProfile(r *request) (json.RawMessage, error) {
	params, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	return callInProfile(r, r.method, params)
}

func callInProfile(r *request, method string, params fields) (result json.RawMessage, err error) {
	params = maps.Clone(params)
	ours, named := r.view.Extension.BrowserContext(), ""
	if err := params.get("browserContextId", &named); err != nil {
		return nil, err
	} else if named != "" && named != ours {
		return nil, errNoContext(named)
	}
	delete(params, "browserContextId")
	if ours != "" {
		params["browserContextId"] = encode(ours)
	}
	err = r.c.chrome.Call(r.c.ctx, "", method, params, &result)
	if err != nil && strings.Contains(err.Error(), "Failed to find browser context") {
		return nil, errOtherProfile
	}
	return result, err
}

func setPermissions(r *request) (any, error) {
	result, err := inProfile(r)
	if errors.Is(err, errOtherProfile) {
		return nil, r.refusal(err.Error())
	}
	return result, err
}

// inPage has the same calls as a page's session makes them, for that page's profile.
var inPage = map[string]string{
	"Storage.getCookies":   "Network.getAllCookies",
	"Storage.setCookies":   "Network.setCookies",
	"Storage.clearCookies": "Network.clearBrowserCookies",
}

// inProfileOrPage makes one of those calls for the shared profile, whichever was used last.
func inProfileOrPage(r *request, method string, params fields) (json.RawMessage, error) {
	result, err := callInProfile(r, method, params)
	if !errors.Is(err, errOtherProfile) {
		return result, err
	}
	delete(params, "browserContextId")
	for _, page := range pagesOfProfile(r) {
		if visit, err := r.c.index.Link().Visit(r.c.ctx, page, nil); err == nil {
			defer visit.Leave()
			err = visit.Call(inPage[method], params, &result)
			return result, err
		}
	}
	return nil, r.refusal("the person last used another Chrome profile, and the shared one has no tab: open one first")
}

// pagesOfProfile lists pages of the shared profile, the session's own first.
func pagesOfProfile(r *request) (pages []string) {
	for _, tab := range r.view.Tabs(r.c.session) {
		pages = append(pages, tab.Target)
	}
	var all struct{ TargetInfos []cdp.Target }
	_ = r.c.index.Link().Call(r.c.ctx, "Target.getTargets", cdp.Object{"filter": targets.Only("page")}, &all) // Without it there are fewer to try.
	for _, page := range all.TargetInfos {
		if page.Context == r.view.Extension.BrowserContext() {
			pages = append(pages, page.ID)
		}
	}
	return pages
}
