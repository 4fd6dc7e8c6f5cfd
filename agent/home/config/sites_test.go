package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/model/web"
)

func TestSiteRulesAreRead(t *testing.T) {
	got, err := parse([]byte(`
[sites]
deny = ["HTTPS://www.Bank.example:8443/login?next=1", "file://"]
ask = ["*.bücher.example."]
[session."shop*"]
only = ["127.0.0.1:3000", "::1"]
allow = ["sound"]
`))
	want := []Section{
		{Deny: []string{"bank.example", web.Files}, Ask: []string{"xn--bcher-kva.example"}},
		{Sessions: "shop*", Only: []string{"127.0.0.1", "[::1]"}, Allow: []string{"sound"}},
	}
	if diff := cmp.Diff(want, got.Sites); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestOneSiteNeedsNoBrackets(t *testing.T) {
	got, err := parse([]byte(`sites.deny = "bank.example"`))
	if diff := cmp.Diff([]Section{{Deny: []string{"bank.example"}}}, got.Sites); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestASectionInAnotherCaseReplacesNone(t *testing.T) {
	for _, text := range []string{
		"[sites]\ndeny = ['bank.example']\n[Sites]\ndeny = ['other.example']",
		"[sites]\ndeny = ['bank.example']\nDeny = ['other.example']",
		"[session.shop]\ndeny = ['bank.example']\n[Session.shop]\ndeny = ['other.example']",
		"[session.shop]\ndeny = ['bank.example']\n[Session.shop]\nask = ['other.example']",
		"[session.shop]\ndeny = ['bank.example']\n[session.Shop]\ndeny = ['other.example']",
	} {
		got, err := parse([]byte(text))
		closes := func(s Section) bool { return s.Covers("shop") && slices.Contains(s.Deny, "bank.example") }
		if err == nil && !slices.ContainsFunc(got.Sites, closes) {
			t.Errorf("%q silently opens the bank: %+v", text, got.Sites)
		}
	}
}

func TestEachMistakeInSiteRulesNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"[sites]\ndeny = [\n'a.example',\n'bank',\n]":        `line 4: "bank" in deny could be part of a name`,
		"[sites]\nask = ['a.example, b.example']":            `line 2: "a.example, b.example" in ask looks like more than one site`,
		"[sites]\nblock = ['a.example']":                     `line 2: there is no setting "block" under [sites]`,
		"[sites]\nallow = ['sound']":                         `line 2: there is no setting "allow" under [sites]`,
		"[sites]\ndeny = [1]":                                "line 2: deny takes a list of texts",
		"[sites]\ndeny = [bank.example]":                     "line 2",
		"[sites]\n[sites.shop]\ndeny = ['a.example']":        "line 2: there is no section [sites.shop]",
		"[sites]\n[Sites]":                                   `line 2: there are both "Sites" and "sites"`,
		"[site]\ndeny = ['a.example']":                       `line 1: there is no setting "site"`,
		"[sessions.shop]\ndeny = ['a.example']":              `line 1: there is no setting "sessions.shop"`,
		"[session]\ndeny = ['a.example']":                    "line 2",
		"[session.shop]\nonly = []":                          "line 2: only is empty",
		"[session.shop]\nallow = ['a.example']":              "the sites that a session may use go in only",
		"[session.shop*]\nask = ['a.example']":               `needs quotes, as in [session."shop*"]`,
		"[session.my.app]\nask = ['a.example']":              `needs quotes, as in [session."my.app"]`,
		"\n[session.'a/b']\nask = ['a.example']":             `line 2: "a/b" is not the name of a session`,
		"[session.'']\nask = ['a.example']":                  "is not the name of a session",
		"session = { shop = { deny = ['a.example', '*'] } }": `line 1: "*" in deny would be every site`,
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
