package agent

import (
	"fmt"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

func groupOf(session string) model.Group {
	return model.Group{Title: model.Title(session), Color: "yellow"}
}

var mixedStrip = model.Strip{Tabs: []model.Tab{{ID: 1}, {ID: 2, Group: groupOf("shop")}, {ID: 3, Group: groupOf("shop")}, {ID: 4, Group: groupOf("bank")}}}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		verb           api.Verb
		session        string
		tab, preferred int
		want           string
	}{
		{api.List, "", 0, 0, "[1 2 3 4]"},
		{api.List, "shop", 0, 0, "[2 3]"},
		{api.Close, "shop", 0, 0, "[2 3]"},
		{api.Close, "", 4, 0, "[4]"},
		{api.Close, "", 1, 0, "tab 1 is the person's"},
		{api.Close, "", 0, 0, "name a tab or a session"},
		{api.Close, "shop", 4, 0, `does not belong to session "shop"`},
		{api.Release, "shop", 2, 0, "[2]"},
		{api.Release, "shop", 9, 0, "there is no tab 9"},
		{api.Claim, "shop", 1, 0, "[1]"},
		{api.Claim, "shop", 0, 0, "name a tab"},
		{api.Show, "", 1, 0, "[1]"},
		{api.Show, "shop", 0, 3, "[3]"},
		{api.Show, "shop", 0, 4, "[2]"},
		{api.Show, "gone", 0, 0, "has no tabs"},
	} {
		tabs, err := choose(mixedStrip, api.Action{Verb: c.verb, Session: c.session, Tab: c.tab}, c.preferred)
		var ids []int
		for _, tab := range tabs {
			ids = append(ids, tab.ID)
		}
		if got := fmt.Sprint(ids, err); !strings.Contains(got, c.want) || (err == nil) == (ids == nil) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
