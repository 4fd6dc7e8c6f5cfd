package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"tabwarden/agent/config"
	"tabwarden/agent/control"
	"tabwarden/agent/latest"
	"tabwarden/agent/verdicts"
	"tabwarden/chrome/profile"
)

const (
	currentFor   = time.Minute // how long a verdict may be shown as the state of things
	failingAfter = 3           // failures in a row
)

// tally is the agent's reading of the record. No run reports to the agent, which learns of a
// verdict only from the change in the record's files.
type tally struct {
	reading   latest.Value[verdicts.Tally]
	standings latest.Value[[]control.Standing] // kept only while alerts are on

	mu      sync.Mutex
	files   [2]fileStamp
	expires time.Time // when the reading may be wrong although the files are the same
	broken  bool
}

type fileStamp struct{ size, modified int64 }

func recordFiles(home config.Home) []string {
	return []string{home.Path(config.RecordFile), home.Path(config.RecordFile + "-wal")}
}

// followRecord reads the record whenever it changes.
func (a *agent) followRecord(ctx context.Context) {
	var hints latest.Value[struct{}]
	watcher := profile.NewWatcher(func() { hints.Set(struct{}{}) })
	defer watcher.Close()
	for {
		_, hinted := hints.Watch()
		watcher.Watch(recordFiles(a.Home)...)
		select {
		case <-hinted:
		case <-time.After(time.Until(a.readRecord(ctx))):
		case <-ctx.Done():
			return
		}
	}
}

// readRecord brings the reading up to date, and says how long it lasts if the files stay the same.
func (a *agent) readRecord(ctx context.Context) (expires time.Time) {
	t := &a.gate0.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	var files [2]fileStamp
	for i, path := range recordFiles(a.Home) {
		if file, err := os.Stat(path); err == nil {
			files[i] = fileStamp{file.Size(), file.ModTime().UnixNano()}
		}
	}
	if files == t.files && time.Now().Before(t.expires) {
		return t.expires
	}
	reading, err := tallyOf(context.WithoutCancel(ctx), a.Home)
	if broken := err != nil; broken != t.broken {
		slog.Info("checking the record of verdicts", "error", err)
		t.broken = broken
		go func() { _, _ = a.recordCheck.Examine(a.life) }()
	}
	t.files, t.expires = files, time.Now().Add(shelfLife(reading, err))
	t.reading.Set(reading)
	a.changed()
	return t.expires
}

// shelfLife covers what changes no file: a run is killed, a verdict grows old, or a new day begins.
func shelfLife(reading verdicts.Tally, err error) time.Duration {
	life := currentFor / 2
	if reading.Running || err != nil {
		life = time.Second
	}
	if last := reading.Last; last != nil && time.Since(last.Ended()) < currentFor {
		life = min(life, time.Until(last.Ended().Add(currentFor)))
	}
	return life
}

func tallyOf(ctx context.Context, home config.Home) (verdicts.Tally, error) {
	return verdicts.At(home.Path(config.RecordFile)).Today(ctx, time.Now())
}

func (t *tally) digest(status control.Status) control.Gate0 {
	return digest(t.reading.Get(), status, time.Now())
}

func digest(tally verdicts.Tally, status control.Status, now time.Time) control.Gate0 {
	d := control.Gate0{Passes: tally.Passes, Failures: tally.Failures, Streak: tally.Streak, Failing: tally.Streak >= failingAfter}
	if last := tally.Last; last != nil {
		current := !now.Before(last.Time) && now.Sub(last.Ended()) < currentFor && (!last.Pass || status.Ready && last.Time.After(status.Chrome.Since))
		d.Last = &control.Verdict{Pass: last.Pass, Reason: string(last.Reason), Time: last.Time, Current: current}
	}
	return d
}

// keepRecord counts new runs and drops old ones. It seldom writes, since a frozen agent that held
// the record would keep that very failure off it.
func (a *agent) keepRecord(ctx context.Context) {
	for awake := true; awake; awake = sleep(ctx, time.Minute) {
		record := verdicts.At(a.Home.Path(config.RecordFile))
		if err := errors.Join(record.Upkeep(ctx, 0), record.Close()); err != nil && ctx.Err() == nil {
			slog.Warn("cannot count the verdicts", "error", err)
		}
	}
}
