package verdicts

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseSince reads the value of --since: a span before now (90m, 24h, 7d), a date or "today" in
// now's time zone, or an RFC 3339 time. Empty text gives the zero time, which filters nothing.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if text == "today" {
		text = now.Format(time.DateOnly)
	}
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return midnight(date.Year(), date.Month(), date.Day(), now.Location()), nil
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	span, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("%q is not a time: give a span such as 90m, 24h or 7d, a date such as %s, an RFC 3339 time, or today", text, now.Format(time.DateOnly))
	case span < 0:
		return time.Time{}, fmt.Errorf("%q is negative: a span counts back from now, so leave out the minus", text)
	}
	return now.Add(-span), nil
}
