package server

import (
	"fmt"
	"strings"
	"testing"

	"tabwarden/agent/model"
)

func groupOf(session string) model.Group {
	return model.Group{Title: model.Title(session), Color: "yellow"}
}

var mixedStrip = model.Strip{Tabs: []model.Tab{{ID: 1}, {ID: 2, Group: groupOf("shop")}, {ID: 3, Group: groupOf("shop")}, {ID: 4, Group: groupOf("bank")}}}

func TestWhichTabsARequestNames(t *testing.T) {
	for _, c := range []struct {
		session        string
		tab, preferred int
		all, one       string
	}{
		{"shop", 0, 3, "[2 3]", "[3]"},
		{"shop", 0, 4, "[2 3]", "[2]"},
		{"shop", 2, 3, "[2]", "[2]"},
		{"", 1, 0, "[1]", "[1]"},
		{"gone", 0, 0, "[] <nil>", "has no tabs"},
		{"", 0, 0, "name a tab or a session", "name a tab or a session"},
		{"shop", 4, 0, `does not belong to session "shop"`, "does not belong"},
		{"shop", 9, 0, "there is no tab 9", "there is no tab 9"},
	} {
		ids := func(tabs []model.Tab, err error) string {
			var ids []int
			for _, tab := range tabs {
				ids = append(ids, tab.ID)
			}
			return fmt.Sprint(ids, err)
		}
		all, one := ids(named(mixedStrip, c.session, c.tab)), ids(namedOne(mixedStrip, c.session, c.tab, c.preferred))
		if !strings.Contains(all, c.all) || !strings.Contains(one, c.one) {
			t.Errorf("%+v: got %s and %s", c, all, one)
		}
	}
}
