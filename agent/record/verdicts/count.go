package verdicts

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"tabwarden/agent/model/proof"
)

// Counts is how some runs came out.
type Counts struct {
	Clean     int                  `json:"clean"`
	Recovered int                  `json:"recovered"` // passes after a search
	Failed    int                  `json:"failed"`    // the gate, or its job
	Failures  map[proof.Reason]int `json:"failures"`  // Failed, by reason
}

func (c *Counts) add(b batch) {
	switch b.outcome {
	case clean:
		c.Clean += b.runs
	case recovered:
		c.Recovered += b.runs
	default:
		c.Failed += b.runs
		c.Failures[proof.Reason(b.outcome)] += b.runs
	}
}

// Bar counts the runs of one hour or day. The first of a chart has only the part since its start.
type Bar struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Counts
}

// Chart counts the runs of a stretch of time.
type Chart struct {
	Bars []Bar `json:"bars"` // oldest first, with the empty ones
	// All that ran in that time, whatever the filter chose.
	Sessions []string `json:"sessions"`
	Outcomes []string `json:"outcomes"`
}

// Chart counts runs from the filter's Since until now, by the hours or days of now's zone. Runs that
// Upkeep has dropped still count, unless the filter has a phase.
func (r *Record) Chart(ctx context.Context, step Step, filter Filter, now time.Time) (Chart, error) {
	chart := Chart{Sessions: []string{}, Outcomes: []string{}}
	for start := filter.Since.In(now.Location()); len(chart.Bars) == 0 || !start.After(now); start = step.end(start) {
		chart.Bars = append(chart.Bars, Bar{start, step.end(start), Counts{Failures: map[proof.Reason]int{}}})
	}
	var batches []batch
	err := r.readOver(ctx, func(db querier, over string) (err error) {
		batches, err = collect(ctx, db, countQuery(chart.Bars, filter.Phase, over), scanBatch)
		return err
	})
	for _, b := range batches {
		chart.Sessions, chart.Outcomes = include(chart.Sessions, b.session), include(chart.Outcomes, string(b.outcome))
		if filter.chooses(b) { // A run from the future, by a clock that has been set back, is in the last bar.
			chart.Bars[sort.Search(len(chart.Bars)-1, func(i int) bool { return b.time < chart.Bars[i].End.UnixMicro() })].add(b)
		}
	}
	return chart, err
}

func include(sorted []string, name string) []string {
	if at, found := slices.BinarySearch(sorted, name); !found && name != "" {
		return slices.Insert(sorted, at, name)
	}
	return sorted
}

// Day counts the runs of one local day.
type Day struct {
	Date string `json:"date"` // such as 2026-03-01
	Counts
}

// Summary is the daily Chart, newest first and less the days with no run. It is never nil.
func (r *Record) Summary(ctx context.Context, filter Filter, now time.Time) ([]Day, error) {
	days, first := []Day{}, now.UnixMicro()
	err := r.read(ctx, func(db querier) error {
		const oldest = "SELECT min(ifnull((SELECT min(time) FROM quarters), ?1), ifnull((SELECT min(time) FROM verdicts), ?1))"
		return db.QueryRowContext(ctx, oldest, first).Scan(&first)
	})
	if err != nil {
		return days, err
	}
	if start := Daily.start(time.UnixMicro(first).In(now.Location())); start.After(filter.Since) {
		filter.Since = start
	}
	chart, err := r.Chart(ctx, Daily, filter, now)
	for _, bar := range slices.Backward(chart.Bars) {
		if bar.Clean+bar.Recovered+bar.Failed > 0 {
			days = append(days, Day{bar.Start.Format(time.DateOnly), bar.Counts})
		}
	}
	return days, err
}

// Totals counts every run that the record has ever held, by its Outcome.
func (r *Record) Totals(ctx context.Context) (map[proof.Reason]int, error) {
	days, err := r.Summary(ctx, Filter{}, Now())
	totals := map[proof.Reason]int{}
	for _, day := range days {
		totals[proof.OK] += day.Clean + day.Recovered
		for reason, runs := range day.Failures {
			totals[reason] += runs
		}
	}
	return totals, err
}

// A batch is runs that came out alike, and are in the same hour and day in every time zone.
type batch struct {
	time    int64
	session string
	outcome outcome
	runs    int
}

func scanBatch(rows *sql.Rows) (b batch, err error) {
	err = rows.Scan(&b.time, &b.session, &b.outcome, &b.runs)
	return b, err
}

const (
	quarter   = int64(15 * time.Minute / time.Microsecond)
	quarterOf = "time - time % 900000000"
)

func batchesWhere(condition string) string {
	return "SELECT " + quarterOf + ", session, " + outcomeOf + ", count(*) FROM verdicts WHERE " + condition + " GROUP BY 1, 2, 3"
}

// countQuery takes whole quarters from the counts, and goes through the runs that are before the first
// of those or not counted yet. That takes one statement, so that no run is counted in between.
func countQuery(bars []Bar, phase, over string) query {
	since := bars[0].Start.UnixMicro()
	if phase != "" { // The counts know no phases.
		return query{batchesWhere("phase = ? AND time >= ? AND " + over), []any{phase, since}}
	}
	whole := (since + quarter - 1) / quarter * quarter
	spans := make([][2]int64, len(bars))
	for i, bar := range bars {
		spans[i] = [2]int64{max(whole, bar.Start.UnixMicro()), bar.End.UnixMicro()}
	}
	spans[len(spans)-1][1] = math.MaxInt64
	list, _ := json.Marshal(spans) // They are only numbers.
	return query{fmt.Sprintf(`
		WITH spans(a, b, summed) AS MATERIALIZED (
			SELECT value ->> 0, value ->> 1, EXISTS (SELECT 1 FROM days WHERE since = value ->> 0 AND until = value ->> 1) FROM json_each(?1))
		SELECT a, session, outcome, runs FROM spans CROSS JOIN days ON since = a AND until = b
		UNION ALL SELECT a, session, outcome, sum(runs) FROM spans CROSS JOIN quarters ON time >= a AND time < b WHERE NOT summed GROUP BY 1, 2, 3
		UNION ALL %s UNION ALL %s`,
		batchesWhere("time >= ?2 AND time < ?3 AND "+over), batchesWhere("id IN ("+uncounted+") AND +time >= ?3 AND "+over),
	), []any{string(list), since, whole}}
}
