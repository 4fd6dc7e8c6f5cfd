package verdicts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"tabwarden/agent/model/proof"
)

// Step is the stretch of local time that one bar of a chart covers.
type Step string

// The steps.
const (
	Hourly Step = "hour"
	Daily  Step = "day"
)

// maxBars bounds a chart.
const maxBars = 1000

// start is the first moment of the step that a moment is in.
func (s Step) start(moment time.Time) time.Time {
	moment = moment.Local()
	if s == Daily {
		return midnight(moment.Year(), moment.Month(), moment.Day(), time.Local)
	}
	_, east := moment.Zone()
	shift := time.Duration(east) * time.Second
	return moment.Add(shift).Truncate(time.Hour).Add(-shift)
}

// length is the usual one. A change of the clocks makes a step longer or shorter.
func (s Step) length() time.Duration {
	if s == Daily {
		return 24 * time.Hour
	}
	return time.Hour
}

func (s Step) next(start time.Time) time.Time { return s.start(start.Add(s.length() * 3 / 2)) }

// Chart counts the runs of a stretch of time.
type Chart struct {
	Bars []Bar `json:"bars"` // oldest first, with the empty ones
	// All that ran in that time, whatever the filter chose.
	Sessions []string       `json:"sessions"`
	Reasons  []proof.Reason `json:"reasons"`
}

// Bar counts the runs of one hour or day.
type Bar struct {
	Start     time.Time            `json:"start"`
	Clean     int                  `json:"clean"`
	Recovered int                  `json:"recovered"`
	Failed    int                  `json:"failed"`
	Failures  map[proof.Reason]int `json:"failures"` // Failed, by reason
}

// Chart counts runs by the hour or day, from the one that the filter's Since is in until its Until,
// or now. Runs that Upkeep has dropped still count. It ignores the filter's limit and phase.
func (r *Record) Chart(ctx context.Context, step Step, filter Filter) (Chart, error) {
	starts, err := step.between(filter.Since, filter.Until)
	if err != nil {
		return Chart{}, err
	}
	batches, err := r.readCounts(ctx, step, starts[0], starts[len(starts)-1])
	days := map[int64]*Day{}
	for _, start := range starts {
		days[start.Unix()] = &Day{Failures: map[proof.Reason]int{}}
	}
	sessions, reasons := map[string]bool{}, map[proof.Reason]bool{}
	for _, b := range batches {
		sessions[b.session], reasons[b.reason] = true, true
		if day := days[step.start(time.UnixMicro(b.time)).Unix()]; day != nil && filter.chooses(b) {
			day.add(b)
		}
	}
	delete(sessions, "")
	chart := Chart{Bars: []Bar{}, Sessions: slices.AppendSeq([]string{}, maps.Keys(sessions)), Reasons: slices.AppendSeq([]proof.Reason{}, maps.Keys(reasons))}
	slices.Sort(chart.Sessions)
	slices.Sort(chart.Reasons)
	for _, start := range starts[:len(starts)-1] {
		day := days[start.Unix()]
		chart.Bars = append(chart.Bars, Bar{start, day.Clean, day.Recovered, day.Failed, day.Failures})
	}
	return chart, err
}

// between lists the start of each bar, and then the end of the last.
func (s Step) between(since, until time.Time) ([]time.Time, error) {
	if s != Hourly && s != Daily {
		return nil, fmt.Errorf("a chart cannot count by %q: choose %q or %q", s, Hourly, Daily)
	}
	if until.IsZero() {
		until = time.Now()
	}
	starts := []time.Time{s.start(since)}
	for last := starts[0]; last.Before(until); starts = append(starts, last) {
		if last = s.next(last); len(starts) > maxBars {
			return nil, fmt.Errorf("a chart has at most %d bars of a %s: choose a later start", maxBars, s)
		}
	}
	return starts, nil
}

func (f Filter) chooses(b batch) bool {
	return (f.Session == "" || f.Session == b.session) && (f.Reason == "" || f.Reason == b.reason) &&
		(!f.Failed || !b.pass) && (!f.Recovered || b.recovered)
}

// readCounts reads the counts and the runs that are not in them yet. That takes one statement, so
// that no run is counted in between.
func (r *Record) readCounts(ctx context.Context, step Step, from, to time.Time) (batches []batch, err error) {
	err = r.read(ctx, func(db querier) error {
		over, err := overCondition(ctx, db)
		if err == nil {
			batches, err = collectAny(ctx, db, chartQuery(step, from, to, over), scanBatch)
		}
		return err
	})
	return batches, err
}

func chartQuery(step Step, from, to time.Time, over string) query {
	return query{
		"SELECT time, " + alike + ", runs FROM counts WHERE kind = ?1 AND time >= ?2 AND time < ?3 UNION ALL " +
			selectBatches + "id IN (" + uncounted + ") AND +time >= ?2 AND +time < ?3 AND " + over + byQuarter,
		[]any{step, from.UnixMicro(), to.UnixMicro()},
	}
}

// Totals counts every run that the record has ever held, by reason.
func (r *Record) Totals(ctx context.Context) (map[proof.Reason]int, error) {
	batches, err := r.readCounts(ctx, Daily, time.UnixMicro(0), time.UnixMicro(1<<62))
	totals := map[proof.Reason]int{}
	for _, b := range batches {
		totals[b.reason] += b.runs
	}
	return totals, err
}
