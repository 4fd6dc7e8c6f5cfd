package agent

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
	"tabwarden/agent/record/verdicts"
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

func TestOldRunsAreDroppedOnRequestAndStillCount(t *testing.T) {
	life, end := context.WithCancel(t.Context())
	a := newAgent(life, Options{Home: config.Home(t.TempDir())}, false)
	record := verdicts.At(a.Home.Path(config.RecordFile))
	defer record.Close()
	const runs = 120 // a day apart
	for age := runs - 1; age >= 0; age-- {
		verdict := gate0.Verdict{Time: time.Now().AddDate(0, 0, -age), Reason: gate0.Timeout}
		id, err := record.Begin(life, verdict)
		if err = errors.Join(err, record.Finish(life, id, verdict)); err != nil {
			t.Fatal(err)
		}
	}
	var keeper sync.WaitGroup
	defer keeper.Wait()
	defer end()
	keeper.Go(func() { a.keepRecord(life) })
	rows := func() int {
		page, _ := record.Page(life, verdicts.Filter{Limit: runs}, 0)
		return len(page.Entries)
	}

	if err := os.WriteFile(a.Home.Path(config.ConfigFile), []byte("[verdicts]\nkeep = \"7d\""), 0o600); err != nil {
		t.Fatal(err)
	}
	a.settings.Reload()
	scripted.Eventually(t, "only a week's rows to be left", func() bool { return rows() >= 7 && rows() <= 9 })
	days, err := record.Summary(life, verdicts.Filter{})
	if counted := a.measure(life, time.Now()).Verdicts[gate0.Timeout]; err != nil || len(days) != runs || counted != runs {
		t.Errorf("%d days and %d runs are counted: %v", len(days), counted, err)
	}
}
