package model

import (
	"slices"
	"testing"
)

func TestStrip(t *testing.T) {
	shop := Group{Title("shop"), groupColor}
	strip := Strip{FocusedWindow: 2, Tabs: []Tab{
		{ID: 1, Window: 1, Active: true, Group: shop},
		{ID: 2, Window: 1, Group: Group{plainTitle, groupColor}},
		{ID: 3, Window: 2, Group: shop},
		{ID: 4, Window: 2, Active: true},
	}}
	if got := strip.Sessions(); !slices.Equal(got, []string{"default", "shop"}) {
		t.Errorf("the sessions are %q", got)
	}
	if got := strip.Of("shop"); !slices.Equal(got, []Tab{strip.Tabs[0], strip.Tabs[2]}) {
		t.Errorf("shop has %+v", got)
	}
	if front, _ := strip.Front(); front.ID != 4 {
		t.Errorf("in front is %+v", front)
	}
	if front, found := (Strip{Tabs: strip.Tabs}).Front(); found {
		t.Errorf("with no focused window, in front is %+v", front)
	}
}
