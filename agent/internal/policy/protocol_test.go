package policy

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tabwarden/chrome/cdp"
	"tabwarden/chrome/chrometest"
)

// Whatever session they are sent to, most methods of these domains act on the whole browser.
var browserWideDomains = strings.Fields("Browser Memory ServiceWorker Storage SystemInfo Target Tracing")

// A newer Chrome can fail this test. Its new methods are refused until they are given a rule.
func TestEveryMethodOfChromesProtocolHasADeliberateRule(t *testing.T) {
	response, err := cdp.Loopback.Get(fmt.Sprintf("http://127.0.0.1:%d/json/protocol", chrometest.Start(t)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var protocol struct {
		Domains []struct {
			Domain   string
			Commands []struct{ Name string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&protocol); err != nil || len(protocol.Domains) < 40 {
		t.Fatalf("Chrome described %d domains: %v", len(protocol.Domains), err)
	}
	known := map[string]bool{}
	for _, domain := range protocol.Domains {
		for _, command := range domain.Commands {
			method := domain.Domain + "." + command.Name
			known[domain.Domain], known[method] = true, true
			if _, byName, found := Listed(method); !found || !byName && slices.Contains(browserWideDomains, domain.Domain) {
				t.Errorf("%s has no row in table.go", method)
			}
		}
	}
	for method, rule := range table {
		if !known[method] && rule.Effect != Unknown {
			t.Errorf("Chrome has no method %s", method)
		}
	}
}
