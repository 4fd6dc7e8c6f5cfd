package launchd

import (
	"context"
	"testing"
)

func TestSupervised(t *testing.T) {
	for name, c := range map[string]struct {
		os   string
		env  map[string]string
		want bool
	}{
		"our launchd job":  {"darwin", map[string]string{"XPC_SERVICE_NAME": label}, true},
		"a trial job":      {"darwin", map[string]string{"XPC_SERVICE_NAME": trialLabel}, true},
		"Terminal":         {"darwin", map[string]string{"XPC_SERVICE_NAME": "0"}, false},
		"our unit":         {"linux", map[string]string{unitVariable: unitName, "SYSTEMD_EXEC_PID": "7"}, true},
		"an older systemd": {"linux", map[string]string{unitVariable: unitName}, true},
		"our unit's child": {"linux", map[string]string{unitVariable: unitName, "SYSTEMD_EXEC_PID": "6"}, false},
		"another unit":     {"linux", map[string]string{"SYSTEMD_EXEC_PID": "7"}, false},
	} {
		h := host{os: c.os, getenv: func(name string) string { return c.env[name] }}
		if got := h.supervised(7); got != c.want {
			t.Errorf("%s: supervised is %v", name, got)
		}
	}
}

// mac is a host whose commands print what outputs holds for them.
func mac(outputs map[string]string) *host {
	return &host{os: "darwin", run: func(_ context.Context, c Command) result {
		return result{command: c, output: outputs[c.String()]}
	}}
}

func TestMacHasADesktopOnlyInAqua(t *testing.T) {
	for session, want := range map[string]bool{"Aqua": true, "Background": false, "System": false, "": false} {
		if got := mac(map[string]string{"launchctl managername": session}).hasDesktop(t.Context()); got != want {
			t.Errorf("session %q: desktop is %v", session, got)
		}
	}
}

func TestRunReportsHowACommandEnded(t *testing.T) {
	r := run(t.Context(), Command{"sh", "-c", "echo out; echo err >&2; exit 113"})
	if r.code != 113 || r.output != "out\nerr" {
		t.Errorf("got %+v", r)
	}
	if r := run(t.Context(), Command{"sh", "-c", "kill -9 $$"}); r.code != notRun || r.output != "signal: killed" {
		t.Errorf("got %+v", r)
	}
}
