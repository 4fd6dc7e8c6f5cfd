package activity

import (
	"slices"
	"testing"

	"tabwarden/agent/model"
)

func TestChanges(t *testing.T) {
	one := func(session string, origin model.Origin) []model.Tab {
		tab := model.Tab{ID: 7, URL: "https://ann:secret@example.com/a?secret", Origin: origin}
		if session != "" {
			tab.Group = model.Group{Title: model.Title(session), Color: "yellow"}
		}
		return []model.Tab{tab}
	}
	none, persons, shops := []model.Tab{}, one("", ""), one("shop", model.Opened)
	for _, c := range []struct {
		before, after []model.Tab
		want          []string
	}{
		{nil, shops, nil},
		{shops, shops, nil},
		{none, persons, nil},
		{persons, none, nil},
		{none, shops, []string{"shop opened"}},
		{persons, one("shop", model.Given), []string{"shop given"}},
		{shops, persons, []string{"shop lost"}},
		{shops, none, []string{"shop closed"}},
		{shops, one("bank", model.Opened), []string{"shop lost", "bank given"}},
	} {
		var got []string
		for _, e := range Changes(model.Strip{Tabs: c.before}, model.Strip{Tabs: c.after}) {
			if got = append(got, e.Session+" "+e.Kind); e.Tab != 7 || e.URL != "https://example.com/a" {
				t.Errorf("recorded %+v", e)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v to %v: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
