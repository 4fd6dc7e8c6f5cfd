package verdicts

import (
	"os"
	"strings"
	"time"
)

var localtime = "/etc/localtime"

// Now is the time in the machine's zone. time.Local would stay what it was when the agent started,
// and the agent's days would then differ from a command's.
func Now() time.Time {
	data, err := os.ReadFile(localtime)
	if _, chosen := os.LookupEnv("TZ"); chosen || err != nil {
		return time.Now()
	}
	target, _ := os.Readlink(localtime) // A copy has no name.
	_, name, _ := strings.Cut(target, "zoneinfo/")
	zone, err := time.LoadLocationFromTZData(name, data)
	if err != nil {
		return time.Now()
	}
	return time.Now().In(zone)
}

// Step is the stretch of local time that one bar of a chart covers.
type Step time.Duration

// The steps. A change of the clocks makes one longer or shorter.
const (
	Hourly = Step(time.Hour)
	Daily  = Step(24 * time.Hour)
)

// start is the first moment of the step that a moment is in, by that moment's zone.
func (s Step) start(moment time.Time) time.Time {
	if s == Daily {
		return midnight(moment.Year(), moment.Month(), moment.Day(), moment.Location())
	}
	_, east := moment.Zone()
	shift := time.Duration(east) * time.Second
	return moment.Add(shift).Truncate(time.Hour).Add(-shift)
}

// end is the first moment of the step after that one.
func (s Step) end(moment time.Time) time.Time {
	return s.start(s.start(moment).Add(time.Duration(s) * 3 / 2))
}

// midnight is the first moment of a day.
func midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Hour() == 23 { // the clocks skipped midnight, and Date chose the evening before
		return start.Add(time.Hour)
	}
	return start
}
