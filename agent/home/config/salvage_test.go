package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/model/web"
)

func TestRulesAreSalvagedFromAFileWithAMistake(t *testing.T) {
	bank := []string{"bank.example"}
	everyone, shop := []Section{{Deny: bank}}, []Section{{Sessions: "shop*", Only: bank}}
	for text, want := range map[string][]Section{
		"nonsense\n[sites]\ndeny = ['bank.example']":                              everyone,
		"[sites]\ndeny = [“https://www.Bank.example:8443/?a=b#c”]":                everyone,
		"[sites]\ndeny = [bank.example] # not other.example":                      everyone,
		"[sites]\ndeny = [\n  'bank',\n  'https://bank.example/?a=b'\n":           everyone,
		"[sites]\ndeny =\n['bank.example']\n[chrome]\npath = 'chrome.app'":        everyone,
		"[sites\rDeny\u00a0= 'bank.example'\r":                                    everyone,
		"sites:\n  deny:\n    - bank.example":                                     everyone,
		"```toml\n[site]\ndeny = ['bank.example']\n```":                           everyone,
		"[gateway]\ndeny = ['bank.example']\n# deny = ['other.example']":          everyone,
		"[session.shop*]\nonly = ['bank.example']\nallow = ['sound']":             shop,
		"[sessions.“shop*”]\nonly = ['bank.example']":                             shop,
		"nonsense\nsession.'shop*'.only = ['bank.example']":                       shop,
		"[sites]\nask = ['[::1]' 'file://']":                                      {{Ask: []string{"[::1]", web.Files}}},
		"[alerts]\nwebook = 'https://hooks.example/'\ncommand = ['deny.sh', 'a']": nil,
	} {
		home := homeWith(t, ConfigFile, text)
		if _, err := home.Config(); err == nil {
			t.Errorf("%q has no mistake", text)
		}
		if diff := cmp.Diff(want, home.SalvageSites()); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}
