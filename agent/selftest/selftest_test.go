package selftest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// runOn makes every check on a fake clock, and gives the run at most patience.
func runOn(t *testing.T, m *machineModel, patience time.Duration) (report Report) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer time.AfterFunc(patience, interrupt).Stop()
		began := time.Now()
		report = (&trial{machine: m, mac: m.onMac, service: true}).run(ctx, func(int, int, string) {})
		if took := time.Since(began); took+cleanUpLimit >= 2*time.Minute || !m.cleaned {
			t.Errorf("the run took %v, and cleaned up: %v", took, m.cleaned)
		}
	})
	return report
}

func namesOf(r Report, result Result) (names []string) {
	for _, o := range r.Checks {
		if o.Result == result {
			names = append(names, o.Name)
		}
	}
	return names
}

func TestSoundMachinePasses(t *testing.T) {
	for m, untried := range map[*machineModel][]string{
		{onMac: true}:                  nil,
		{}:                             {"service_signature"},
		{fault: "there is no desktop"}: {"keyboard", "service_signature"},
	} {
		if r := runOn(t, m, time.Hour); !r.Pass || r.Log != nil || !slices.Equal(namesOf(r, NotTried), untried) {
			t.Errorf("got:\n%s", r)
		}
	}
}

// faults gives, for each fault of the model, the first check to fail and what it says.
var faults = map[string]struct{ check, says string }{
	"no Chrome is installed":                    {"launch", "chrome_not_found"},
	"the agent crashes":                         {"launch", "the agent crashes"},
	"the agent drives another Chrome":           {"launch", "not the one on the throwaway profile"},
	"Chrome has a port":                         {"no_port", "listens on the ports [9222]"},
	"the extension will not load":               {"extension", "extension_missing"},
	"tabs are not grouped":                      {"extension", "belongs to the person"},
	"clients may list tabs of the person":       {"isolation", "can list a tab of the person"},
	"clients may click tabs of the person":      {"isolation", "can click in a tab of the person"},
	"clients may close tabs of the person":      {"isolation", "can close a tab of the person"},
	`clients may list tabs of session "other"`:  {"isolation", `can list a tab of session "other"`},
	`clients may close tabs of session "other"`: {"isolation", `can close a tab of session "other"`},
	"no client may list":                        {"isolation", "cannot list its own"},
	"no client may click":                       {"isolation", "cannot click in its own"},
	"no client may close":                       {"isolation", "cannot close its own"},
	"background tabs are throttled":             {"background_click", "takes 1.2s"},
	"background tabs never draw":                {"background_click", "did not finish"},
	"clicks are lost":                           {"background_click", "got 0 of 1"},
	"a click brings its tab forward":            {"background_click", "came to the front"},
	"popups are the person's":                   {"popup", "belongs to the person"},
	"popups come forward":                       {"popup", "no longer in front"},
	"new tabs take the keyboard":                {"keyboard", "took the keyboard"},
	"links take the keyboard":                   {"keyboard", "link's popup took the keyboard"},
	"the keyboard is not given back":            {"keyboard", "had not given it back"},
	"the desktop goes away":                     {"keyboard", "cannot tell"},
	"the gate always passes":                    {"gate0", "with the person's tab in front, the verdict is ok"},
	"the gate never passes":                     {"gate0", "with a session's tab to find"},
	"the gate passes on hope":                   {"gate0", "it passed, but"},
	"failures are not recorded":                 {"gate0", "the record has 1"},
	"Chrome dies with the agent":                {"agent_killed", "took Chrome with it"},
	"a new agent forgets owners":                {"agent_killed", "belongs to the person"},
	"Chrome is not replaced":                    {"chrome_killed", "no Chrome is ready again"},
	"a crash loses tabs":                        {"chrome_killed", "0 tabs show"},
	"a crash doubles tabs":                      {"chrome_killed", "2 tabs show"},
	"a crash loses owners":                      {"chrome_killed", "belongs to the person"},
	"restored tabs reach no client":             {"chrome_killed", "does not get its session's tab"},
	"tabs will not close":                       {"last_window", "would not close"},
	"the profile is unloaded":                   {"last_window", "extension_missing"},
	"Chrome is restarted for a window":          {"last_window", "only after Chrome was restarted"},
	"nobody is logged in":                       {"service_install", "nobody is logged in"},
	"the seal is broken":                        {"service_signature", "the seal is broken"},
	"the job is not kept alive":                 {"service_killed", "agent_down"},
	"Chrome dies with the job":                  {"service_killed", "took Chrome with it"},
	"restart does nothing":                      {"service_restart", "the same agent"},
	"Quit is undone":                            {"service_quit", "an agent is running 12s later"},
	"uninstall leaves the agent":                {"service_uninstall", "an agent is running"},
	"uninstall leaves its file":                 {"service_uninstall", "still there"},
	"uninstall ends Chrome":                     {"service_uninstall", "took Chrome with it"},
	"a process is left":                         {"clean_up", "a process is left"},
}

func TestEachFaultFailsItsCheck(t *testing.T) {
	neverFailed := slices.Concat(checks, serviceChecks)
	for fault, want := range faults {
		r := runOn(t, &machineModel{fault: fault, onMac: true}, time.Hour)
		i := slices.IndexFunc(r.Checks, func(o Outcome) bool { return o.Result == Fail })
		if r.Pass || i < 0 || r.Checks[i].Name != want.check || !strings.Contains(r.Checks[i].Detail, want.says) {
			t.Errorf("when %s, want %v, got:\n%s", fault, want, r)
		}
		neverFailed = slices.DeleteFunc(neverFailed, func(c check) bool { return c.name == want.check })
	}
	for _, c := range neverFailed {
		t.Errorf("no fault makes %s fail", c.name)
	}
}

func TestNoChromeIsSaidAtOnce(t *testing.T) {
	r := runOn(t, &machineModel{fault: "no Chrome is installed"}, time.Second)
	if !slices.Equal(namesOf(r, Fail), []string{"launch"}) || !slices.Equal(namesOf(r, Pass), []string{"clean_up"}) || r.Log == nil {
		t.Errorf("got:\n%s", r)
	}
}

func TestRunThatIsCutShortDoesNotPass(t *testing.T) {
	interrupted := runOn(t, &machineModel{}, 5*time.Second)
	if interrupted.Pass || namesOf(interrupted, Fail) != nil || !strings.Contains(interrupted.String(), "chrome_killed      the run was interrupted") {
		t.Errorf("got:\n%s", interrupted)
	}
	if hung := runOn(t, &machineModel{fault: "every click hangs"}, time.Hour); hung.Pass || !strings.Contains(hung.String(), "out of time") {
		t.Errorf("got:\n%s", hung)
	}
}

func TestReportIsFitToPaste(t *testing.T) {
	t.Setenv("HOME", "/Users/zoe")
	r := Report{Versions: Versions{"v1.2.3", "156.0.1.2", "macOS 26.1 (darwin/arm64)", false}, Log: []string{"agent.log: a line"}}
	r.add("launch", 2*time.Second, "it started", nil)
	r.add("service_install", time.Second, "it is installed", errors.New("cannot write /Users/zoe/Library\nit is full"))
	r.add("keyboard", 0, "", notTried("no desktop"))
	const want = `tabwarden v1.2.3, Chrome 156.0.1.2, macOS 26.1 (darwin/arm64), headed

pass       launch             it started
fail       service_install    cannot write ~/Library; it is full
not tried  keyboard           no desktop

1 passed, 1 failed, 1 not tried, in 3 s

agent.log: a line
`
	if diff := cmp.Diff(want, r.String()); diff != "" {
		t.Error(diff)
	}
}
