package menu

import (
	"strings"
	"testing"

	"tabwarden/agent/model"
)

func TestProfilesAreNamedOnlyWhenThereAreSeveral(t *testing.T) {
	status := busy(noon)
	if text := strings.Join(lines(menuFor(status, noon)), "\n"); strings.Contains(text, "profile") {
		t.Error(text)
	}
	status.Profiles = []model.Profile{{Name: "default", Chrome: status.Chrome}, {Name: "work", Chrome: model.Chrome{}.In(model.ChromeClosed)}}
	status.Sessions[1].Profile = "work"
	text := strings.Join(lines(menuFor(status, noon)), "\n")
	for _, want := range []string{"2 profiles", "Show work · closed", "no client · in work"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}
