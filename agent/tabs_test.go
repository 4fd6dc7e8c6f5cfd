package agent

import (
	"fmt"
	"strings"
	"testing"

	"tabwarden/agent/control"
	"tabwarden/agent/owner"
)

func groupOf(session string) owner.Group {
	return owner.Group{Title: owner.Title(session), Color: "yellow"}
}

var mixedStrip = owner.Strip{Tabs: []owner.Tab{{ID: 1}, {ID: 2, Group: groupOf("shop")}, {ID: 3, Group: groupOf("shop")}, {ID: 4, Group: groupOf("bank")}}}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		verb           control.Verb
		session        string
		tab, preferred int
		want           string
	}{
		{control.List, "", 0, 0, "[1 2 3 4]"},
		{control.List, "shop", 0, 0, "[2 3]"},
		{control.Close, "shop", 0, 0, "[2 3]"},
		{control.Close, "", 4, 0, "[4]"},
		{control.Close, "", 1, 0, "tab 1 is the person's"},
		{control.Close, "", 0, 0, "name a tab or a session"},
		{control.Close, "shop", 4, 0, `does not belong to session "shop"`},
		{control.Release, "shop", 2, 0, "[2]"},
		{control.Release, "shop", 9, 0, "there is no tab 9"},
		{control.Claim, "shop", 1, 0, "[1]"},
		{control.Claim, "shop", 0, 0, "name a tab"},
		{control.Show, "", 1, 0, "[1]"},
		{control.Show, "shop", 0, 3, "[3]"},
		{control.Show, "shop", 0, 4, "[2]"},
		{control.Show, "gone", 0, 0, "has no tabs"},
	} {
		tabs, err := choose(mixedStrip, control.Action{Verb: c.verb, Session: c.session, Tab: c.tab}, c.preferred)
		var ids []int
		for _, tab := range tabs {
			ids = append(ids, tab.ID)
		}
		if got := fmt.Sprint(ids, err); !strings.Contains(got, c.want) || (err == nil) == (ids == nil) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
