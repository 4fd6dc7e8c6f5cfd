package policy_test

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome"
	"tabwarden/chrome/profile"
)

// A newer Chrome can fail this test. Its new methods are refused until they are given a rule.
func TestAgainstChromesProtocol(t *testing.T) {
	p := readProtocol(t)
	t.Run("every method has a deliberate rule", p.checkRules)
	t.Run("every parameter that names a site or a file is checked", p.checkNames)
	t.Run("every result and event that can hold a cookie is sifted", p.checkCarriers)
}

// protocol has the fields of each of Chrome's messages. A dot leads into an object or a list.
type protocol struct{ params, results, events map[string][]string }

// Whatever session they are sent to, most methods of these domains act on the whole browser.
var browserWideDomains = strings.Fields("Browser Memory ServiceWorker Storage SystemInfo Target Tracing")

func (p protocol) checkRules(t *testing.T) {
	known := map[string]bool{}
	for method := range p.params {
		domain, _, _ := strings.Cut(method, ".")
		known[domain], known[method] = true, true
		if _, byName, found := policy.Listed(method); !found || !byName && slices.Contains(browserWideDomains, domain) {
			t.Errorf("%s has no row in table.go", method)
		}
	}
	for method, rule := range policy.Rows() {
		if !known[method] && rule.Effect != policy.Unknown {
			t.Errorf("Chrome has no method %s", method)
		}
	}
}

var (
	naming = regexp.MustCompile(`(?i)(origins?|storageKey|urls?|site|domain|cacheId|path|files?|responseHeaders)$`)

	// namesNothingKept are the parameters that have such a name, and reach no stored data and no file.
	namesNothingKept = strings.Fields(`
		Browser.addPrivacySandboxEnrollmentOverride:url Cast.enable:presentationUrl Network.fetchSchemefulSite:origin
		CacheStorage.requestCachedResponse:requestURL DOM.pushNodeByPathToFrontend:path Input.dispatchDragEvent:data.items.baseURL
		DOMDebugger.removeXHRBreakpoint:url DOMDebugger.setXHRBreakpoint:url Debugger.setBreakpointByUrl:url Network.setBlockedURLs:urls
		Page.addCompilationCache:url Page.produceCompilationCache:scripts.url Runtime.compileScript:sourceURL
		Performance.enable:timeDomain Performance.setTimeDomain:timeDomain`)
)

func (p protocol) checkNames(t *testing.T) {
	for method, params := range p.params {
		if rule, _, _ := policy.Listed(method); rule.Action == policy.UseCookies {
			continue
		}
		for _, param := range params {
			if naming.MatchString(param) && !slices.Contains(policy.NamedBy(method).Params, param) && !slices.Contains(namesNothingKept, method+":"+param) {
				t.Errorf("%s:%s has no row in data.go", method, param)
			}
		}
	}
	for method, named := range policy.AllNamed() {
		for _, param := range named.Params {
			if !slices.Contains(p.params[method], param) {
				t.Errorf("Chrome has no parameter %s:%s", method, param)
			}
		}
	}
}

var (
	carrying = regexp.MustCompile(`(?i)(cookies?|cookieLine|headers|headersText)$`)

	// carriesNone are the messages that have such a field, from which Chrome itself keeps cookies. e2e/sites/cookies.test.js tries the common ones.
	carriesNone = strings.Fields(`
		CacheStorage.requestEntries Network.loadNetworkResource Network.requestWillBeSent Network.responseReceived
		Network.signedExchangeReceived Preload.prerenderStatusUpdated`)
)

func (p protocol) checkCarriers(t *testing.T) {
	carries := func(name string, fields []string) bool {
		return slices.ContainsFunc(fields, carrying.MatchString) && !slices.Contains(carriesNone, name)
	}
	for method, fields := range p.results {
		if rule, _, _ := policy.Listed(method); carries(method, fields) && rule.Action != policy.UseCookies {
			t.Errorf("the result of %s is not sifted", method)
		}
	}
	for event, fields := range p.events {
		if carries(event, fields) != jar.Carries(event) {
			t.Errorf("%s is sifted: %v, and has the fields %v", event, jar.Carries(event), fields)
		}
	}
}

// schema is a type, a message or one of their fields, as Chrome describes it.
type schema struct {
	ID, Name                        string
	Ref                             string `json:"$ref"`
	Items                           *schema
	Properties, Parameters, Returns []schema
}

// describe has the installed Chrome's description of the protocol.
func describe(t *testing.T) []byte {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("asking Chrome, which `make test` installs: %v", err)
		}
	}
	install, err := chrome.Find(t.Context(), "")
	check(err)
	dir, err := os.MkdirTemp("", "protocol")
	check(err)
	defer os.RemoveAll(dir)
	launch := chrome.Launch{
		Install: install, Profile: dir + "/profile", Keychain: profile.MockKeychain, Pipe: chrome.Pipe(dir + "/pipe"), Headless: true, Log: dir + "/log",
		Args: []string{"--no-startup-window", "--disable-background-networking", "--disable-component-update"},
	}
	ended, err := launch.Start(t.Context())
	check(err)
	var browser *chrome.Browser
	scripted.Eventually(t, "Chrome to answer", func() bool {
		browser, err = launch.Pipe.Connect(t.Context())
		return err == nil
	})
	defer browser.Close()
	described, err := chrome.Protocol(browser.PID)
	browser.Send("", "Browser.close", nil)
	<-ended
	check(err)
	return described
}

func readProtocol(t *testing.T) protocol {
	t.Helper()
	var described struct {
		Domains []struct {
			Domain                  string
			Types, Commands, Events []schema
		}
	}
	if err := json.Unmarshal(describe(t), &described); err != nil || len(described.Domains) < 40 {
		t.Fatalf("Chrome described %d domains: %v", len(described.Domains), err)
	}
	known := types{}
	for _, d := range described.Domains {
		for _, kind := range d.Types {
			known[d.Domain+"."+kind.ID] = kind
		}
	}
	p := protocol{map[string][]string{}, map[string][]string{}, map[string][]string{}}
	for _, d := range described.Domains {
		for _, command := range d.Commands {
			p.params[d.Domain+"."+command.Name] = known.paths(d.Domain, command.Parameters)
			p.results[d.Domain+"."+command.Name] = known.paths(d.Domain, command.Returns)
		}
		for _, event := range d.Events {
			p.events[d.Domain+"."+event.Name] = known.paths(d.Domain, event.Parameters)
		}
	}
	return p
}

type types map[string]schema

// paths lists some fields and all that are inside them. It enters no type that it is already within.
func (known types) paths(domain string, fields []schema, within ...string) (paths []string) {
	for _, field := range fields {
		paths = append(paths, field.Name)
		kind := cmp.Or(field.Items, &field).Ref
		if !strings.Contains(kind, ".") {
			kind = domain + "." + kind
		}
		if home, _, _ := strings.Cut(kind, "."); !slices.Contains(within, kind) {
			for _, inner := range known.paths(home, known[kind].Properties, append(within, kind)...) {
				paths = append(paths, field.Name+"."+inner)
			}
		}
	}
	return paths
}
