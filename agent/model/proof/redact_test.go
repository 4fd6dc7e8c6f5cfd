package proof

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRedactKeepsOnlyAgentsTabs(t *testing.T) {
	secret := func(group string) *Tab {
		return &Tab{ID: 3, Window: 1, Position: 2, Title: "Secret diary", URL: "https://secret.test/", Group: group}
	}
	v := Verdict{Session: "shop", Message: "another tab (" + secret("Secret plans").Place() + ") took the front", Tab: secret(""), Attempts: []Attempt{
		{}, {Tab: secret("Secret plans")}, {Reason: FrontTabNotOwned, Tab: secret("Claude · shop")},
		{Tab: &Tab{Title: "Inbox", URL: "https://mail.test/a;secret=1", Group: "Claude · mail"}}, {Tab: &Tab{Title: "Lent", Group: "Claude (MCP)"}},
	}}
	v.Redact()
	data, _ := json.Marshal(v)
	if text := string(data); strings.Contains(strings.ToLower(text), "secret") || !strings.Contains(text, "mail.test/a") || !strings.Contains(text, "Lent") {
		t.Errorf("got %s", text)
	}
	if want := "another tab (tab 2 of window 1) took the front"; v.Message != want {
		t.Errorf("got %q, want %q", v.Message, want)
	}
}
