package access

import (
	"testing"

	"tabwarden/agent/home/config"
)

func TestWhoseDataAKeyNames(t *testing.T) {
	sites := SiteRules{Sections: []config.Section{{Deny: []string{"bank.example", "hr.corp.example"}, Ask: []string{"mail.example"}}}}.Book().Of("ours")
	for key, want := range map[string]Access{
		"https://shop.example":                          Open,
		"https://shop.example/|https://bank.example":    Open,
		"https://shop.example/^0https://other.example":  Open,
		"https://www.corp.example/":                     Open,
		"https://mail.example/":                         Ask,
		"HTTPS://My.Bank.example:8443":                  Closed,
		"https://bank.example/|statements":              Closed,
		"https://bank.example/^0https://shop.example":   Closed,
		"https://shop.example/^0https://bank.example":   Closed,
		"https://shop.example/^0https://corp.example|a": Closed,
		"bank.example":                                  Closed,
	} {
		if got := sites.Data(key); got.Access != want {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
}
