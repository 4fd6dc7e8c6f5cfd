package agent

import (
	"context"
	"strings"
	"testing"

	"tabwarden/agent/config"
	"tabwarden/agent/gateway"
	"tabwarden/agent/health"
	"tabwarden/agent/internal/scripted"
	"tabwarden/agent/internal/settings"
)

func TestLinkThatKeepsFailingIsAProblem(t *testing.T) {
	chrome, u := scripted.New(t), newUnattended(&settings.Store{Home: config.Home(t.TempDir())})
	life, end := context.WithCancel(u.links.Over(t.Context()))
	defer end()
	if err := new(gateway.Gateway).SetChrome(life, chrome.Address); err != nil {
		t.Fatal(err)
	}
	chrome.On("Target.setDiscoverTargets", func(call *scripted.Call) { call.Fail("Not allowed") })
	for _, call := range chrome.Calls("Target.setDiscoverTargets") {
		call.Conn.Drop()
	}
	scripted.Eventually(t, "a problem", func() bool { return len(u.Problems()) > 0 })
	if got := u.Problems()[0]; got.Code != health.LinkFailing.Code || !strings.Contains(got.Message, "targets") {
		t.Errorf("got %+v", got)
	}
	end()
	scripted.Eventually(t, "the problem's end with its Chrome", func() bool { return len(u.Problems()) == 0 })
}
