package verdicts

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/chrome/profile"
)

const (
	currentFor   = time.Minute // how long a verdict may be shown as the state of things
	failingAfter = 3           // failures in a row
)

// Follower is the agent's reading of the record. No run reports to the agent, which learns of a
// verdict only from the change in the record's files.
type Follower struct {
	Home config.Home
	// OnChange is called after each new reading.
	OnChange func()
	Checkup  *Checkup

	reading   latest.Value[Tally]
	standings latest.Value[[]model.Standing] // kept only while a watcher wants them

	mu      sync.Mutex
	files   [2]fileStamp
	expires time.Time // when the reading may be wrong although the files are the same
	broken  bool
	wanted  int // by how many watchers the standings are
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
	t.mu.Lock()
	defer t.mu.Unlock()
	var files [2]fileStamp
	for i, path := range recordFiles(t.Home) {
		if file, err := os.Stat(path); err == nil {
			files[i] = fileStamp{file.Size(), file.ModTime().UnixNano()}
		}
	}
	if files == t.files && time.Now().Before(t.expires) {
		return t.expires
	}
	reading, err := tallyOf(context.WithoutCancel(ctx), t.Home)
	if err == nil && t.wanted > 0 {
		err = t.readStandings(context.WithoutCancel(ctx), t.Home)
	}
	if broken := err != nil; broken != t.broken {
		slog.Info("checking the record of verdicts", "error", err)
		t.broken = broken
		go func() { _, _ = t.Checkup.Examine(context.WithoutCancel(ctx)) }()
	}
	t.files, t.expires = files, time.Now().Add(shelfLife(reading, err))
	t.reading.Set(reading)
	t.OnChange()
	return t.expires
}

// KeepStandings reads the standings now, and with each verdict until it is stopped.
func (t *Follower) KeepStandings(ctx context.Context) (stop func()) {
	want := func(more int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.wanted, t.expires = t.wanted+more, time.Time{}
	}
	want(1)
	t.Read(ctx)
	return func() { want(-1) }
}

func (t *Follower) readStandings(ctx context.Context, home config.Home) error {
	read, err := At(home.Path(config.RecordFile)).Standings(ctx)
	if err != nil {
		return err
	}
	standings := make([]model.Standing, len(read))
	for i, s := range read {
		standings[i] = model.Standing{Session: s.Session, Streak: s.Streak, Reason: string(s.Reason), LastRun: s.LastRun, LastPass: s.LastPass}
	}
	t.standings.Set(standings)
	return nil
}

// shelfLife covers what changes no file: a run is killed, a verdict grows old, or a new day begins.
func shelfLife(reading Tally, err error) time.Duration {
	life := currentFor / 2
	if reading.Running || err != nil {
		life = time.Second
	}
	if last := reading.Last; last != nil && time.Since(last.Ended()) < currentFor {
		life = min(life, time.Until(last.Ended().Add(currentFor)))
	}
	return life
}

func tallyOf(ctx context.Context, home config.Home) (Tally, error) {
	return At(home.Path(config.RecordFile)).Today(ctx, time.Now())
}

// Standings is how each session's runs have gone, while anyone keeps them.
func (t *Follower) Standings() []model.Standing { return t.standings.Get() }

// Digest is the last reading, as a status has it.
func (t *Follower) Digest(status model.Status) model.Gate0 {
	return digest(t.reading.Get(), status, time.Now())
}

// Digest reads the record once, for a status that is made with the agent down.
func Digest(ctx context.Context, home config.Home, status model.Status) model.Gate0 {
	tally, _ := tallyOf(ctx, home) // `doctor` reports a file that cannot be read.
	return digest(tally, status, time.Now())
}

func digest(tally Tally, status model.Status, now time.Time) model.Gate0 {
	d := model.Gate0{Passes: tally.Passes, Failures: tally.Failures, Streak: tally.Streak, Failing: tally.Streak >= failingAfter}
	if last := tally.Last; last != nil {
		current := !now.Before(last.Time) && now.Sub(last.Ended()) < currentFor && (!last.Pass || status.Ready && last.Time.After(status.Chrome.Since))
		d.Last = &model.LastVerdict{Pass: last.Pass, Reason: string(last.Reason), Time: last.Time, Current: current}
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
