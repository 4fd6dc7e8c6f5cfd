package gateway

import (
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/chrome/cdp"
)

// Chrome speaks of a frame when its first request leaves, but lists it only when the answer is in.
func TestAFrameThatWasStillLoadingWhenItsTabWasGainedIsAnnouncedOnce(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	c.call(1, "", "Target.setDiscoverTargets", `{"discover":true}`)
	c.expect(`{"id":1,"result"`)
	frame := cdp.Object{"targetInfo": cdp.Target{ID: "LOADING", Type: "iframe", Parent: "PERSON"}}
	r.chrome.Emit("", "Target.targetCreated", frame)
	r.chrome.Emit("", "Target.targetInfoChanged", frame)
	c.expectNo("LOADING")

	r.strip(ownTab, scripted.Tab(3, "PERSON", "ours"))
	c.expect("Target.targetCreated", `"targetId":"PERSON"`)
	r.chrome.Emit("", "Target.targetInfoChanged", frame)
	c.expect("Target.targetCreated", "LOADING")
	r.chrome.Emit("", "Target.targetInfoChanged", frame)
	c.expect("Target.targetInfoChanged", "LOADING")
	c.expectNo("LOADING")
}
