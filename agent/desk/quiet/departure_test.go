package quiet

import (
	"testing"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

func TestOnlyAnObjectionToAPagesOwnNavigationIsSilenced(t *testing.T) {
	now, byAFrame := time.Now(), request{by: &part{}, url: "https://shop.example/paid"}
	for name, c := range map[string]struct {
		departure departure
		want      bool
	}{
		"a frame's script":                   {departure{url: byAFrame.url, began: now, requested: byAFrame}, true},
		"a step back":                        {departure{url: "https://shop.example/", began: now, history: true}, true},
		"the tab is being closed":            {departure{}, false},
		"it is closed during a slow load":    {departure{url: byAFrame.url, began: now.Add(-departureReach), requested: byAFrame}, false},
		"it is closed before a load begins":  {departure{requested: byAFrame}, false},
		"the person reloads it":              {departure{url: "https://shop.example/cart", began: now}, false},
		"they do so after a frame's request": {departure{url: "https://shop.example/cart", began: now, requested: byAFrame}, false},
	} {
		if got := c.departure.isByAPage(now); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyATabThatCouldBeLedAwayGetsADebugger(t *testing.T) {
	listener := frame{listens: true}
	for name, c := range map[string]struct {
		frames                 []frame
		related, watched, want bool
	}{
		"a listener and a frame": {frames: []frame{listener, {}}, want: true},
		"a listener and a popup": {frames: []frame{listener}, related: true, want: true},
		"a listener alone":       {frames: []frame{listener}},
		"no listener":            {frames: []frame{{}, {}}, related: true},
		"the person is there":    {frames: []frame{listener, {}}, watched: true},
	} {
		tab := newTab(t.Context(), nil, model.Tab{})
		tab.frames = c.frames
		if tab.update(model.Tab{Watched: c.watched}, access.Rules{}, c.related); tab.state.Get().Wary != c.want {
			t.Errorf("%s: got %+v", name, tab.state.Get())
		}
	}
}
