package agent

import (
	"slices"
	"testing"
	"time"

	"tabwarden/agent/browser"
	"tabwarden/agent/gate0"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/record/verdicts"
)

func TestSummarise(t *testing.T) {
	seen := browser.Snapshot{Strip: mixedStrip, State: config.State{Paused: []string{"away", "bank"}}}
	got := summarise(seen, map[string]model.Session{"shop": {Clients: 2}, "new": {Clients: 1}})
	want := []model.Session{{Name: "away", Paused: true}, {Name: "bank", Tabs: 1, Paused: true}, {Name: "new", Clients: 1}, {Name: "shop", Tabs: 2, Clients: 2}}
	if !slices.Equal(got.Sessions, want) || got.Tabs != (model.TabCounts{Owned: 3, Yours: 1}) || got.Paused {
		t.Errorf("got %+v", got)
	}
	seen.State.PausedAll = true
	if got := summarise(seen, nil); !got.Paused || slices.ContainsFunc(got.Sessions, func(s model.Session) bool { return !s.Paused }) {
		t.Errorf("with all paused: got %+v", got)
	}
	if got := summarise(browser.Snapshot{}, nil); got.Ready || got.Chrome.State != "starting" || got.Extension.State != "unknown" {
		t.Errorf("before the first check: got %+v", got)
	}
}

func TestTheTenthChatOfAFolderIsListedAfterTheSecond(t *testing.T) {
	got := summarise(browser.Snapshot{}, map[string]model.Session{"shop-10": {}, "shop": {}, "shop-2": {}})
	if want := []model.Session{{Name: "shop"}, {Name: "shop-2"}, {Name: "shop-10"}}; !slices.Equal(got.Sessions, want) {
		t.Errorf("got %+v", got.Sessions)
	}
}

func TestThirdFailureInARowIsFailing(t *testing.T) {
	for streak, want := range []bool{false, false, false, true, true} {
		if got := digest(verdicts.Tally{Streak: streak}, model.Status{}, time.Now()); got.Failing != want || got.Streak != streak {
			t.Errorf("after %d: got %+v", streak, got)
		}
	}
}

func TestOldPassIsNeverCurrent(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		pass, ready bool
		age, uptime time.Duration
		want        bool
	}{
		"a fresh pass":           {true, true, time.Second, time.Hour, true},
		"an old pass":            {true, true, currentFor, time.Hour, false},
		"a pass from the future": {true, true, -time.Second, time.Hour, false},
		"Chrome has gone since":  {true, false, time.Second, time.Hour, false},
		"Chrome has restarted":   {true, true, 2 * time.Second, time.Second, false},
		"a fresh failure":        {false, false, time.Second, 0, true},
		"an old failure":         {false, true, currentFor, time.Hour, false},
	} {
		tally := verdicts.Tally{Last: &gate0.Verdict{Pass: c.pass, Time: now.Add(-c.age)}, Passes: 2, Failures: 3}
		got := digest(tally, model.Status{Ready: c.ready, Chrome: model.Chrome{Since: now.Add(-c.uptime)}}, now)
		if got.Last.Current != c.want || got.Last.Pass != c.pass || got.Passes != 2 || got.Failures != 3 {
			t.Errorf("%s: got %+v, %+v", name, got, got.Last)
		}
	}
	if got := digest(verdicts.Tally{}, model.Status{Ready: true}, now); got.Last != nil {
		t.Errorf("with no run: got %+v", got.Last)
	}
}
