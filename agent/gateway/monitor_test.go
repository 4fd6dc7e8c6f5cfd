package gateway

import (
	"context"
	"strings"
	"testing"

	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/model/health"
)

func TestLinkThatKeepsFailingIsAProblem(t *testing.T) {
	chrome, u := scripted.New(t), new(link.Monitor)
	life, end := context.WithCancel(u.Over(t.Context()))
	defer end()
	if err := new(Gateway).SetChrome(life, chrome.Browser()); err != nil {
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
