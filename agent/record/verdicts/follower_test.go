package verdicts

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestThirdFailureInARowIsFailing(t *testing.T) {
	for streak, want := range []bool{false, false, false, true, true} {
		if got := digest(Tally{Streak: streak}, model.Status{}, time.Now()); got.Failing != want || got.Streak != streak {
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
		tally := Tally{Last: &proof.Verdict{Pass: c.pass, Time: now.Add(-c.age)}, Passes: 2, Failures: 3}
		got := digest(tally, model.Status{Ready: c.ready, Chrome: model.Chrome{Since: now.Add(-c.uptime)}}, now)
		if got.Last.Current != c.want || got.Last.Pass != c.pass || got.Passes != 2 || got.Failures != 3 {
			t.Errorf("%s: got %+v, %+v", name, got, got.Last)
		}
	}
	if got := digest(Tally{}, model.Status{Ready: true}, now); got.Last != nil {
		t.Errorf("with no run: got %+v", got.Last)
	}
}

func TestOldRunsAreDroppedOnRequestAndStillCount(t *testing.T) {
	life, end := context.WithCancel(t.Context())
	store := &settings.Store{Home: config.Home(t.TempDir())}
	record := At(store.Home.Path(config.RecordFile))
	defer record.Close()
	const runs = 120 // a day apart
	for age := runs - 1; age >= 0; age-- {
		verdict := proof.Verdict{Time: time.Now().AddDate(0, 0, -age), Reason: proof.Timeout}
		id, err := record.Begin(life, verdict)
		if err = errors.Join(err, record.Finish(life, id, verdict)); err != nil {
			t.Fatal(err)
		}
	}
	var keeper sync.WaitGroup
	defer keeper.Wait()
	defer end()
	keeper.Go(func() { Keep(life, store) })
	rows := func() int {
		return len(list(t, record, Filter{}))
	}

	if err := os.WriteFile(store.Home.Path(config.ConfigFile), []byte("[verdicts]\nkeep = \"7d\""), 0o600); err != nil {
		t.Fatal(err)
	}
	store.Reload()
	scripted.Eventually(t, "only a week's rows to be left", func() bool { return rows() >= 7 && rows() <= 9 })
	days, err := record.Summary(life, Filter{}, Now())
	totals, _ := record.Totals(life)
	if counted := totals[proof.Timeout]; err != nil || len(days) != runs || counted != runs {
		t.Errorf("%d days and %d runs are counted: %v", len(days), counted, err)
	}
}
