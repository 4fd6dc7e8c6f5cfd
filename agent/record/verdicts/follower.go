package verdicts

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/profile"
)

const (
	currentFor   = time.Minute    // how long a verdict may be shown as the state of things
	failingAfter = 3              // failures in a row
	incidentFor  = 25 * time.Hour // from one run of a daily job to its next
)

// Follower is the agent's reading of the record. No run reports to the agent, which learns of a
// verdict only from the change in the record's files.
type Follower struct {
	Home config.Home
	// OnChange is called after each new reading.
	OnChange func()
	Checkup  *Checkup

	last latest.Value[reading]
}

type reading struct {
	Tally
	began   time.Time
	files   [2]fileStamp
	expires time.Time // when it may be wrong although the files are the same
	broken  bool
}

type fileStamp struct{ size, modified int64 }

func recordFiles(home config.Home) []string {
	return []string{home.Path(config.RecordFile), home.Path(config.RecordFile + "-wal")}
}

// Serve reads the record whenever it changes.
func (t *Follower) Serve(ctx context.Context) {
	var hints latest.Value[struct{}]
	watcher := profile.NewWatcher(func() { hints.Set(struct{}{}) })
	defer watcher.Close()
	for {
		_, hinted := hints.Watch()
		watcher.Watch(recordFiles(t.Home)...)
		select {
		case <-hinted:
		case <-time.After(time.Until(t.Read(ctx))):
		case <-ctx.Done():
			return
		}
	}
}

// Read brings the reading up to date, and says how long it lasts if the files stay the same.
func (t *Follower) Read(ctx context.Context) (expires time.Time) {
	next := reading{began: time.Now()}
	for i, path := range recordFiles(t.Home) {
		if file, err := os.Stat(path); err == nil {
			next.files[i] = fileStamp{file.Size(), file.ModTime().UnixNano()}
		}
	}
	before := t.last.Get()
	if next.files == before.files && next.began.Before(before.expires) {
		return before.expires
	}
	ctx = context.WithoutCancel(ctx) // The reading is for all.
	tally, err := tallyOf(ctx, t.Home)
	next.Tally, next.broken, next.expires = tally, err != nil, time.Now().Add(shelfLife(tally, err))
	if next.broken {
		next.Standings = before.Standings // Or every session would seem overdue.
	}
	if next.broken != before.broken {
		slog.Info("checking the record of verdicts", "error", err)
		go func() { _, _ = t.Checkup.Examine(ctx) }() // It keeps what it finds.
	}
	t.last.Update(func(last *reading) {
		if next.began.After(last.began) {
			*last = next
		}
	})
	t.OnChange()
	return next.expires
}

// shelfLife covers what changes no file: a run is killed, a verdict grows old, or a new day begins.
func shelfLife(reading Tally, err error) time.Duration {
	life := currentFor
	if reading.Running || err != nil {
		life = time.Second
	}
	if last := reading.Last; last != nil && time.Since(last.Ended()) < currentFor {
		life = min(life, time.Until(last.Ended().Add(currentFor)))
	}
	return life
}

func tallyOf(ctx context.Context, home config.Home) (Tally, error) {
	return At(home.Path(config.RecordFile)).Today(ctx, Now())
}

// Standings is how each session's runs have gone.
func (t *Follower) Standings() []model.Standing { return t.last.Get().Standings }

// Digest is the last reading, as a status has it.
func (t *Follower) Digest(status model.Status) model.Gate0 {
	return digest(t.last.Get().Tally, status, time.Now())
}

// Digest reads the record once, for a status that is made with the agent down.
func Digest(ctx context.Context, home config.Home, status model.Status) model.Gate0 {
	tally, _ := tallyOf(ctx, home) // `doctor` reports a file that cannot be read.
	return digest(tally, status, time.Now())
}

func digest(tally Tally, status model.Status, now time.Time) model.Gate0 {
	d := model.Gate0{Passes: tally.Passes, Failures: tally.Failures, Streak: tally.Streak, Failing: tally.Streak >= failingAfter}
	if last := tally.Last; last != nil {
		status = status.In(last.Profile)
		current := !now.Before(last.Time) && now.Sub(last.Ended()) < currentFor && (!last.Pass || status.Ready && last.Time.After(status.Chrome.Since))
		d.Last = &model.LastVerdict{Pass: last.Pass, Reason: string(last.Reason), JobFailed: last.JobFailed(), Time: last.Time, Current: current}
	}
	d.Incidents = []model.Incident{}
	for _, standing := range tally.Standings {
		for _, incident := range []*model.Incident{standing.SignedOut, standing.FailedJob} {
			if incident != nil && now.Sub(incident.Ended) < incidentFor {
				d.Incidents = append(d.Incidents, *incident)
			}
		}
	}
	return d
}

// Keep counts new runs and drops old ones. It seldom writes, since a frozen agent that held
// the record would keep that very failure off it.
func Keep(ctx context.Context, store *settings.Store) {
	for logged := ""; ctx.Err() == nil; {
		now, changed := store.Current.Watch()
		record := At(store.Home.Path(config.RecordFile))
		err := errors.Join(record.Upkeep(ctx, now.Config.Verdicts.Retention()), record.Close())
		if err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			slog.Warn("cannot count or drop verdicts, and will try again", "error", err)
		}
		select {
		case <-time.After(time.Minute):
		case <-changed:
		case <-ctx.Done():
		}
	}
}
