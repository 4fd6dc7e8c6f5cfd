package proof

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestShareableKeepsOnlySessionsTabs(t *testing.T) {
	diary := &Tab{ID: 3, Window: 1, Position: 2, Title: "Secret diary", URL: "https://secret.test/", Group: "Secret plans"}
	inbox := &Tab{ID: 8, Title: "Inbox", URL: "https://mail.test/", Group: "Claude · mail"}
	v := Verdict{Message: "another tab (" + diary.Place() + ") took the front", Tab: diary, Attempts: []Attempt{{Tab: inbox}, {}, {Tab: diary}}}
	shared := v.Shareable()
	if text, _ := json.Marshal(shared); strings.Contains(strings.ToLower(string(text)), "secret") || !strings.Contains(string(text), "mail.test") {
		t.Errorf("got %s", text)
	}
	if want := "another tab (tab 2 of window 1) took the front"; shared.Message != want {
		t.Errorf("got %q, want %q", shared.Message, want)
	}
	if v.Attempts[2].Tab != diary || diary.Title == "" {
		t.Error("the original was changed")
	}
}
