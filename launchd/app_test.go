package launchd

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"howett.net/plist"
)

func TestAnAppGetsAJobOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := App{
			Key: "/profile", Command: []string{"/bin/sh", "-c", `exec "$@"`, awkward}, Env: []string{"PATH=/bin", "XPC_SERVICE_NAME=" + label},
			Log: "/logs/chrome.log", Plist: filepath.Join(t.TempDir(), "job.plist"),
		}
		var ran []string
		codes := []int{0, 0, codeNoService, codeIO, 0} // The last run's job is loaded, and slow to go.
		h := &host{uid: 501, run: func(_ context.Context, c Command) result {
			ran = append(ran, c[1]+" "+c[2])
			return result{command: c, code: codes[len(ran)-1]}
		}}
		check(t, app.start(t.Context(), h))
		job := "gui/501/" + app.label()
		if want := []string{"bootout " + job, "print " + job, "print " + job, "bootstrap gui/501", "bootstrap gui/501"}; !slices.Equal(ran, want) {
			t.Errorf("ran %q", ran)
		}
		var got struct {
			Label                string
			ProgramArguments     []string
			EnvironmentVariables map[string]string
			KeepAlive, RunAtLoad bool
		}
		_, err := plist.Unmarshal([]byte(read(t, app.Plist)), &got)
		check(t, err)
		if !slices.Equal(got.ProgramArguments, app.Command) || len(got.EnvironmentVariables) != 1 || got.KeepAlive || !got.RunAtLoad || got.Label != app.label() {
			t.Errorf("the job is %+v", got)
		}
		if other := (App{Key: "/another"}); other.label() == app.label() {
			t.Error("another profile's start would stop this one's Chrome")
		}

		h.run = func(_ context.Context, c Command) result { return result{command: c, code: codeNoSession} }
		wantError(t, app.start(t.Context(), h), "logged in at this Mac's screen")
	})
}
