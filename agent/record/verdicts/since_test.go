package verdicts

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseSince(t *testing.T) {
	now := march(10, 12, 0)
	for text, want := range map[string]time.Time{
		"":                     {},
		"90m":                  march(10, 10, 30),
		"24h":                  march(9, 12, 0),
		"7d":                   march(3, 12, 0),
		"today":                march(10, 0, 0),
		"2026-03-01":           march(1, 0, 0),
		"2026-03-01T00:00:00Z": march(1, 5, 45),
	} {
		got, err := ParseSince(text, now)
		ok(t, err)
		same(t, text, got, want)
	}
	for _, text := range []string{"7", "d", "-7d", "-1h", "99999999999d", "2026-02-30", "last week"} {
		if _, err := ParseSince(text, now); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestDayWhoseMidnightIsSkipped(t *testing.T) {
	santiago, err := time.LoadLocation("America/Santiago")
	ok(t, err)
	got, err := ParseSince("2024-09-08", time.Now().In(santiago))
	ok(t, err)
	same(t, "the day's start", got.Format(time.DateTime), "2024-09-08 01:00:00")
}
