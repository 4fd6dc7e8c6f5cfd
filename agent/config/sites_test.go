package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/internal/policy"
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
	want := []policy.Section{
		{Deny: []string{"bank.example", policy.Files}, Ask: []string{"xn--bcher-kva.example"}},
		{Sessions: "shop*", Only: []string{"127.0.0.1", "[::1]"}, Allow: []string{"sound"}},
	}
	if diff := cmp.Diff(want, got.Sites); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
