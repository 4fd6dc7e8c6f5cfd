package verdicts

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"tabwarden/agent/model/plain"
	"tabwarden/agent/model/proof"
)

const (
	maxCell  = 2000 // characters
	barWidth = 24
)

// Pages is a list of verdicts, a part at a time.
type Pages = iter.Seq2[[]proof.Verdict, error]

// writePages tells write which page is the first.
func writePages(pages Pages, write func(page []proof.Verdict, first bool) error) error {
	first := true
	for page, err := range pages {
		if err == nil {
			err = write(page, first)
		}
		if err != nil {
			return err
		}
		first = false
	}
	return nil
}

// WriteJSON prints verdicts as one array.
func WriteJSON(w io.Writer, pages Pages) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("  ", "  ")
	encoder.SetEscapeHTML(false)
	before, end := "[\n  ", "[]\n"
	err := writePages(pages, func(page []proof.Verdict, _ bool) error {
		for _, v := range page {
			out.WriteString(before)
			if err := encoder.Encode(v); err != nil {
				return err
			}
			out.Truncate(out.Len() - len("\n"))
			before, end = ",\n  ", "\n]\n"
		}
		_, err := out.WriteTo(w)
		return err
	})
	if err == nil {
		_, err = io.WriteString(w, end)
	}
	return err
}

// WriteTable prints verdicts for a terminal. Each page has its own widths.
func WriteTable(w io.Writer, pages Pages) error {
	return writePages(pages, func(page []proof.Verdict, first bool) error { return writeColumns(w, tableRows(page, first)) })
}

func tableRows(page []proof.Verdict, header bool) (rows [][]string) {
	if header {
		rows = append(rows, []string{"TIME", "RESULT", "REASON", "SESSION", "PHASE", "MS", "MESSAGE"})
	}
	for _, v := range page {
		rows = append(rows, []string{
			v.Time.Format(time.DateTime), result(v), string(v.Outcome()), cmp.Or(v.Session, "-"), cmp.Or(v.Phase, "-"),
			strconv.FormatInt(v.DurationMS, 10), v.FullMessage(),
		})
	}
	return rows
}

func result(v proof.Verdict) string {
	switch {
	case !v.Pass && v.Command != nil:
		return "broken"
	case v.Outcome() != proof.OK:
		return "fail"
	case v.Background:
		return "background"
	case v.Command != nil:
		return "held"
	case v.Recovered:
		return "recovered"
	}
	return "pass"
}

// WriteCSV prints verdicts with a header row. No cell can be taken for a formula.
func WriteCSV(w io.Writer, pages Pages) error {
	return writePages(pages, func(page []proof.Verdict, first bool) error { return csv.NewWriter(w).WriteAll(csvRows(page, first)) })
}

func csvRows(page []proof.Verdict, header bool) (rows [][]string) {
	if header {
		rows = append(rows, []string{
			"time", "pass", "reason", "recovered", "host", "session", "phase", "duration_ms", "attempts",
			"tab_id", "tab_title", "tab_url", "tab_group", "message",
			"background", "waited_ms", "exit_code", "command_ms", "stopped", "profile",
		})
	}
	for _, v := range page {
		tab, id := proof.Tab{}, ""
		if v.Tab != nil {
			tab, id = *v.Tab, strconv.Itoa(v.Tab.ID)
		}
		row := []string{
			v.Time.Format(time.RFC3339), strconv.FormatBool(v.Pass), string(v.Reason), strconv.FormatBool(v.Recovered),
			v.Host, v.Session, v.Phase, strconv.FormatInt(v.DurationMS, 10), strconv.Itoa(len(v.Attempts)),
			id, tab.Title, tab.URL, tab.Group, v.Message,
			strconv.FormatBool(v.Background), strconv.FormatInt(v.WaitedMS, 10),
		}
		if c := v.Command; c != nil {
			row = append(row, strconv.Itoa(c.ExitCode), strconv.FormatInt(c.DurationMS, 10), strconv.FormatBool(c.Stopped))
		} else {
			row = append(row, "", "", "")
		}
		row = append(row, v.Profile)
		for i := range row {
			row[i] = inert(row[i])
		}
		rows = append(rows, row)
	}
	return rows
}

// inert puts an apostrophe before whatever would start a formula. In much of Europe a spreadsheet
// splits rows at semicolons, so a cell may start after one of those too.
func inert(cell string) string {
	parts := strings.Split(plain.Line(cell, maxCell), ";")
	for i, part := range parts {
		if start := strings.TrimLeft(part, " \"\u00a0\u3000\ufeff"); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// WriteSummary prints each day's counts, with a bar whose length is the day's share of the busiest.
func WriteSummary(w io.Writer, days []Day) error {
	most := 1
	for _, day := range days {
		most = max(most, day.Clean+day.Recovered+day.Failed)
	}
	// Rounded up, so that one failure among thousands of passes still shows.
	bar := func(mark string, runs int) string { return strings.Repeat(mark, (runs*barWidth+most-1)/most) }
	rows := [][]string{{"DAY", "CLEAN", "RECOVERED", "FAILED", "░ clean ▒ recovered █ failed", "FAILURES"}}
	for _, day := range days {
		rows = append(rows, []string{
			day.Date, strconv.Itoa(day.Clean), strconv.Itoa(day.Recovered), strconv.Itoa(day.Failed),
			bar("░", day.Clean) + bar("▒", day.Recovered) + bar("█", day.Failed), day.reasons(),
		})
	}
	return writeColumns(w, rows)
}

// reasons lists the day's failures, commonest first.
func (d *Day) reasons() string {
	var parts []string
	for _, reason := range slices.SortedStableFunc(maps.Keys(d.Failures), func(a, b proof.Reason) int {
		return cmp.Or(d.Failures[b]-d.Failures[a], cmp.Compare(a, b))
	}) {
		parts = append(parts, fmt.Sprintf("%s %d", reason, d.Failures[reason]))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func writeColumns(w io.Writer, rows [][]string) error {
	buffer := bufio.NewWriter(w) // A tabwriter writes each cell by itself.
	table := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Line(row[i], maxCell)
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return cmp.Or(table.Flush(), buffer.Flush())
}
