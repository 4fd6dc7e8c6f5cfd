package fence

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/access"
	"testing"
)

var update = flag.Bool("update", false, "write the extension's fixture")

// The extension's unit tests hold its reading of this plan, and the network rules that it makes of it, to these decisions.
func TestTheExtensionsFixtureIsWhatTheAgentDecides(t *testing.T) {
	const path = "../../../extension/test/plan.json"
	rules := &latest.Value[access.Rules]{}
	rules.Set(access.Rules{DashboardPort: 7000, Sites: access.SiteRules{
		Sections: []config.Section{
			{Deny: []string{"bank.example", "10.0.0.1"}, Ask: []string{"mail.example"}},
			{Sessions: "shop*", Only: []string{"shop.example", "mail.example"}, Deny: []string{"admin.shop.example"}},
			{Sessions: "a.b", Deny: []string{web.Files}, Allow: []string{config.BrowserPages}},
		},
		KeptOff: []string{"clinic.example"}, Granted: map[string][]string{"Shop 2": {"mail.example", "bank.example"}},
	}.Book()})
	decisions := map[string]string{}
	for address := range strings.FieldsSeq(`https://bank.example/ https://www.bank.example./ https://notbank.example/ http://10.0.0.1/ http://[::ffff:a00:1]/
		https://inbox.mail.example/ https://shop.example/ https://admin.shop.example/ https://clinic.example/ blob:https://bank.example/1
		http://localhost:7000/ http://localhost:7001/ file:///a about:blank data:,a chrome://history/ chrome://terms/ chrome-extension://other/a`) {
		var row []string
		for _, session := range []string{"one", "shop", "Shop 2", "a.b", "aXb"} {
			decide := func(part bool) access.Access {
				return Judge{Rules: rules}.Decide(Request{Session: session, URL: address, Part: part}).Access
			}
			row = append(row, fmt.Sprintf("%s: %s %s", session, decide(false), decide(true)))
		}
		decisions[address] = strings.Join(row, ", ")
	}
	want, err := json.MarshalIndent(map[string]any{"plan": planOf(rules.Get(), "http://127.0.0.1:9/gate/"), "decisions": decisions}, "", " ")
	if err == nil && *update {
		err = os.WriteFile(path, want, 0o600)
	}
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date: run this test with -update (%v)", path, err)
	}
}
