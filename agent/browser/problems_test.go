package browser

import (
	"strings"
	"testing"

	"tabwarden/agent/model"
)

func TestAFloodIsNamedWithoutThePersonsAddresses(t *testing.T) {
	one := model.Group{Title: "Claude · one", Color: "yellow"}
	tabs := []model.Tab{
		{ID: 1, URL: "https://quiet.example/", Group: one},
		{ID: 2, URL: "https://loud.example/secret", Group: one, Flooding: true},
		{ID: 3, URL: "https://secret.example/", Flooding: true},
	}
	problems := floodProblems(model.Strip{Tabs: tabs})
	if len(problems) != 2 || !strings.HasPrefix(problems[0].Message, `Tab 2, of session "one" at loud.example, changes`) ||
		!strings.HasPrefix(problems[1].Message, "Tab 3, one of yours, changes") {
		t.Errorf("got %+v", problems)
	}
}
