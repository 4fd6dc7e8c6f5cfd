package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/host"

	"tabwarden/agent/model/plain"
	"tabwarden/launchd"
)

// Result is how a check came out.
type Result string

// The results.
const (
	Pass     Result = "pass"
	Fail     Result = "fail"
	NotTried Result = "not_tried"
)

// Report is the outcome of a run. It names neither the person nor the machine.
type Report struct {
	Pass     bool      `json:"pass"` // the run was not cut short, and nothing failed
	Versions Versions  `json:"versions"`
	Checks   []Outcome `json:"checks"`
	Log      []string  `json:"log,omitempty"` // the end of the throwaway logs, if a check failed
}

// Versions say what was tried.
type Versions struct {
	Tabwarden string `json:"tabwarden"`
	Chrome    string `json:"chrome"` // "" if it never ran
	System    string `json:"system"`
	Headless  bool   `json:"headless"`
}

// Outcome is one check's line.
type Outcome struct {
	Name    string  `json:"name"`
	Result  Result  `json:"result"`
	Detail  string  `json:"detail"`
	Seconds float64 `json:"seconds"`
}

func versions(ctx context.Context, tabwarden, chrome string) Versions {
	ctx = context.WithoutCancel(ctx)
	name, _, release, _ := host.PlatformInformationWithContext(ctx) // What cannot be read is left out.
	if onMac {
		name = "macOS"
	}
	system := strings.TrimSpace(fmt.Sprintf("%s %s (%s/%s)", name, release, runtime.GOOS, runtime.GOARCH))
	return Versions{tabwarden, chrome, system, !launchd.HasDesktop(ctx)}
}

func (r *Report) add(name string, took time.Duration, seen string, err error) {
	result := Pass
	if err != nil {
		result, seen = Fail, err.Error()
	}
	if errors.As(err, new(notTried)) {
		result = NotTried
	}
	r.Checks = append(r.Checks, Outcome{name, result, shareable(seen), float64(took.Milliseconds()) / 1000})
}

// shareable makes text one line, without the person's home folder.
func shareable(text string) string {
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		text = strings.ReplaceAll(text, home+"/", "~/")
	}
	return plain.Line(strings.ReplaceAll(strings.TrimSpace(text), "\n", "; "), 600)
}

func (r Report) passed(name string) bool {
	return slices.ContainsFunc(r.Checks, func(o Outcome) bool { return o.Name == name && o.Result == Pass })
}

func (r Report) count(result Result) (n int) {
	for _, o := range r.Checks {
		if o.Result == result {
			n++
		}
	}
	return n
}

// String is the report as it goes into a bug report.
func (r Report) String() string {
	var b strings.Builder
	mode := "headed"
	if r.Versions.Headless {
		mode = "headless"
	}
	fmt.Fprintf(&b, "tabwarden %s, Chrome %s, %s, %s\n\n", r.Versions.Tabwarden, cmp.Or(r.Versions.Chrome, "not started"), r.Versions.System, mode)
	var seconds float64
	for _, o := range r.Checks {
		fmt.Fprintf(&b, "%-9s  %-17s  %s\n", strings.ReplaceAll(string(o.Result), "_", " "), o.Name, o.Detail)
		seconds += o.Seconds
	}
	fmt.Fprintf(&b, "\n%d passed, %d failed, %d not tried, in %.0f s\n", r.count(Pass), r.count(Fail), r.count(NotTried), seconds)
	if len(r.Log) > 0 {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(r.Log, "\n"))
	}
	return b.String()
}
