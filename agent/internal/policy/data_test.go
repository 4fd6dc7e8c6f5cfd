package policy

import "testing"

func TestWhichPagesAreDevTools(t *testing.T) {
	for address, want := range map[string]bool{
		"devtools://devtools/bundled/inspector.html": true, "View-Source: DEV\ttools:devtools": true,
		"https://a.example/devtools:": false, "chrome://settings": false,
	} {
		if IsDevTools(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}

func TestWhoseDataAKeyNames(t *testing.T) {
	sites := SiteRules{Sections: []Section{{Deny: []string{"bank.example", "hr.corp.example"}, Ask: []string{"mail.example"}}}}.Book().Of("ours")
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
