package browser

import (
	"errors"
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

func TestProofOfTheProfile(t *testing.T) {
	stand := scripted.New(t)
	tabs := &Tabs{chrome: stand.Browser(), pin: pin{Folder: "Default", Context: "OURS"}, Worker: &extension.Worker{}}
	prove := func(workerIn string) error {
		stand.On("Target.getTargetInfo", func(call *scripted.Call) {
			call.Reply(cdp.Object{"targetInfo": cdp.Target{Context: workerIn}})
		})
		return tabs.ProveProfile(t.Context())
	}
	if err := prove("OURS"); err != nil {
		t.Errorf("in the pinned profile: got %v", err)
	}
	for _, other := range []string{"ANOTHER", ""} {
		if err := prove(other); !errors.Is(err, ErrWrongProfile) {
			t.Errorf("in %q: got %v", other, err)
		}
	}
	stand.On("Target.getTargetInfo", func(call *scripted.Call) { call.Fail("No target with given id found") })
	if tabs.ProveProfile(t.Context()) == nil {
		t.Error("proved the profile of a worker that has gone")
	}
}
