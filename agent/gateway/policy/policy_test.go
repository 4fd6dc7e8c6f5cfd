package policy

import (
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/access"
)

func TestWhoMayCallWhat(t *testing.T) {
	for method, want := range map[string][3]Action{ // in the browser, a page and a worker
		"Browser.getVersion":          {Pass, Pass, Pass},
		"Runtime.evaluate":            {Refuse, RunScript, RunScript},
		"Fetch.enable":                {Refuse, Pass, Pass},
		"Network.setCookies":          {Refuse, UseCookies, Refuse},
		"Page.navigate":               {Refuse, Navigate, Refuse},
		"Page.bringToFront":           {Pretend, Pretend, Pretend},
		"Browser.close":               {HangUp, HangUp, HangUp},
		"Target.closeTarget":          {PassIfOwned, PassIfOwned, PassIfOwned},
		"Target.createBrowserContext": {NewContext, Refuse, Refuse},
		"Page.crash":                  {},
		"Extensions.loadUnpacked":     {},
		"Target.sendMessageToTarget":  {},
		"Browser.inventedLater":       {},
		"browser.getVersion":          {},
	} {
		for i, kind := range []string{"browser", "iframe", "service_worker"} {
			if got := For(access.Rules{}, method, CallerOn(kind)); got.Action != want[i] || got.Action == Refuse && got.Why == "" {
				t.Errorf("%s in %s: got %+v, want action %d", method, kind, got, want[i])
			}
		}
	}
	if got := For(access.Rules{}, "Browser.getVersion", 0); got.Action != Refuse {
		t.Errorf("nobody's call: %+v", got)
	}
}

func TestEachAllowanceOpensOnlyItsOwnMethods(t *testing.T) {
	for method, needs := range map[string]string{
		"Network.clearBrowserCookies": config.ClearData,
		"Storage.clearCookies":        config.ClearData,
		"Browser.grantPermissions":    config.Permissions,
		"Tracing.start":               config.Tracing,
	} {
		others := access.Rules{Allow: slices.DeleteFunc(slices.Clone(config.Allowances), func(name string) bool { return name == needs })}
		got := For(others, method, Page)
		if private, setting := strings.Index(got.Why, "--private"), strings.Index(got.Why, `"`+needs); got.Action != Refuse || private < 0 || setting < private {
			t.Errorf("%s without %s: %+v", method, needs, got)
		}
		if got := For(access.Rules{Allow: []string{needs}}, method, Browser); got.Action == Refuse {
			t.Errorf("%s with %s: %+v", method, needs, got)
		}
	}
	if got := For(access.Rules{Allow: config.Allowances}, "Browser.crash", Browser); got.Action != Refuse {
		t.Errorf("allowances let Browser.crash pass: %+v", got)
	}
}

func TestEffects(t *testing.T) {
	for method, want := range map[string]struct{ harmless, wakes bool }{
		"Input.dispatchMouseEvent":        {wakes: true},
		"Page.captureScreenshot":          {wakes: true},
		"Runtime.callFunctionOn":          {wakes: true},
		"Page.bringToFront":               {},
		"Target.createTarget":             {},
		"FedCm.selectAccount":             {},
		"Page.enable":                     {harmless: true},
		"Fetch.continueRequest":           {harmless: true},
		"Runtime.runIfWaitingForDebugger": {harmless: true},
	} {
		if got := For(access.Rules{}, method, Page); got.Effect == Harmless != want.harmless || got.Wakes() != want.wakes {
			t.Errorf("%s: %+v", method, got)
		}
	}
}

func TestAPrivateChromeTakesAllButAPort(t *testing.T) {
	for method, want := range map[string]Action{
		"Storage.clearCookies": UseCookies, "Storage.clearDataForOrigin": Pass, "Tracing.start": Pass, "Page.bringToFront": Pass, "Browser.inventedLater": Pass,
		"Browser.close": HangUp, "Tethering.bind": Refuse,
	} {
		if got := ForPrivate(method); got.Action != want || got.Effect == Harmless && want != HangUp {
			t.Errorf("%s: %+v", method, got)
		}
	}
}
