package model

import "testing"

func TestWhoIsAtWork(t *testing.T) {
	for name, c := range map[string]struct {
		status Status
		idle   bool
	}{
		"tabs alone": {Status{Ready: true, Sessions: []Session{{Tabs: 3}}}, true},
		"a client":   {Status{Ready: true, Sessions: []Session{{Tabs: 3}, {Clients: 1}}}, false},
		"an ask":     {Status{Ready: true, Asks: []Ask{{}}}, false},
		"not ready":  {Status{}, false},
	} {
		if c.status.Idle() != c.idle {
			t.Errorf("%s: want %v", name, c.idle)
		}
	}
}
