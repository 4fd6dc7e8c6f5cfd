package logout

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogoutLastsUntilItIsCancelledOrGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Watch
		for _, step := range []struct {
			line string
			wait time.Duration
			want bool
		}{
			{"com.apple.something.else", 0, false},
			{"com.apple.system.loginwindow.logoutInitiated", givenUpAfter / 2, true},
			{"\ncom.apple.something.else", 0, true},
			{"com.apple.system.loginwindow.logoutcancelled", 0, false},
			{"com.apple.loginwindow.restartinitiated", 0, true},
			{"", givenUpAfter, false},
		} {
			w.read(strings.NewReader(step.line + "\n"))
			if time.Sleep(step.wait); w.UnderWay() != step.want {
				t.Errorf("after %q and %v: want %v", step.line, step.wait, step.want)
			}
		}
	})
}

func TestItAsksNotifyutilForTheKeys(t *testing.T) {
	program := t.TempDir() + "/notifyutil"
	const script = "#!/bin/sh\nkey=com.apple.system.loginwindow.shutdownInitiated\ncase \"$*\" in *\"-w $key\"*) echo $key;; esac\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	var w Watch
	if w.listen(t.Context(), program); !w.UnderWay() {
		t.Error("the notice was not heard")
	}
}
