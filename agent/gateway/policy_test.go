package gateway

import (
	"slices"
	"strings"
	"testing"
)

func TestPolicy(t *testing.T) {
	for method, want := range map[string]struct{ inTab, inBrowser action }{
		"Browser.getVersion":          {pass, pass},
		"Runtime.evaluate":            {pass, refuse},
		"Fetch.enable":                {pass, refuse},
		"Page.navigate":               {navigate, refuse},
		"Page.bringToFront":           {pretend, pretend},
		"Browser.setWindowBounds":     {pretend, pretend},
		"Browser.close":               {hangUp, hangUp},
		"Target.closeTarget":          {passIfOwned, passIfOwned},
		"Target.getTargets":           {listTargets, listTargets},
		"Target.createTarget":         {openTab, openTab},
		"Page.setDownloadBehavior":    {routeDownloads, routeDownloads},
		"Page.crash":                  {refuse, refuse},
		"Extensions.loadUnpacked":     {refuse, refuse},
		"Target.createBrowserContext": {refuse, refuse},
		"Target.sendMessageToTarget":  {refuse, refuse},
		"Browser.inventedLater":       {refuse, refuse},
		"browser.getVersion":          {refuse, refuse},
	} {
		for inBrowser, action := range map[bool]action{false: want.inTab, true: want.inBrowser} {
			if got := policy(method, inBrowser, nil); got.action != action || got.action == refuse && got.why == "" {
				t.Errorf("%s, in the browser %v: got %+v, want action %d", method, inBrowser, got, action)
			}
		}
	}
}

func TestEachAllowanceOpensOnlyItsOwnMethods(t *testing.T) {
	for method, needs := range map[string]string{
		"Network.clearBrowserCookies": "clear_data",
		"Storage.clearDataForOrigin":  "clear_data",
		"Browser.grantPermissions":    "permissions",
		"Tracing.start":               "tracing",
	} {
		others := slices.DeleteFunc(slices.Clone(Allowances), func(name string) bool { return name == needs })
		if got := policy(method, false, others); got.action != refuse || !strings.Contains(got.why, needs) {
			t.Errorf("%s without %s: %+v", method, needs, got)
		}
		if got := policy(method, true, []string{needs}); got.action != pass {
			t.Errorf("%s with %s: %+v", method, needs, got)
		}
	}
	if got := policy("Browser.crash", true, Allowances); got.action != refuse {
		t.Errorf("allowances let Browser.crash pass: %+v", got)
	}
}

func TestActs(t *testing.T) {
	for method, want := range map[string]bool{
		"Input.dispatchMouseEvent":        true,
		"Page.captureScreenshot":          true,
		"Page.navigate":                   true,
		"Runtime.callFunctionOn":          true,
		"Target.createTarget":             true,
		"Page.enable":                     false,
		"Fetch.continueRequest":           false,
		"Runtime.runIfWaitingForDebugger": false,
		"Target.getTargets":               false,
	} {
		if got := acts(method); got != want {
			t.Errorf("acts(%s) = %v", method, got)
		}
	}
}

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		filter filter
		want   string
	}{
		{nil, "page iframe"},
		{filter{}, ""},
		{filter{{}}, "browser tab page iframe"},
		{filter{{Type: "tab"}}, "tab"},
		{filter{{"page", true}, {}}, "browser tab iframe"},
		{filter{{Exclude: true}, {Type: "page"}}, ""},
	} {
		kinds := slices.DeleteFunc([]string{"browser", "tab", "page", "iframe"}, func(kind string) bool { return !c.filter.matches(kind) })
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%v matches %q, want %q", c.filter, got, c.want)
		}
	}
}
