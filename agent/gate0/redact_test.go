package gate0

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestVerdictHoldsNoQueryOrFragment(t *testing.T) {
	const url = "https://me:SECRET@bank.test/pay?token=SECRET#SECRET"
	page := model.Tab{Title: "bank.test/pay?token=my SECRET#SECRET", URL: url, Group: claude}
	leak := errors.New(`Get "` + url + `": refused`)
	stuck := browserWith([]model.Tab{diary, page})
	stuck.onActivate = func(context.Context, int) error { return leak }

	for _, v := range []proof.Verdict{
		expect(t.Context(), t, proof.OK, browserWith([]model.Tab{diary, page}), Request{URL: url, Phase: url}),
		expect(t.Context(), t, proof.FrontTabMismatch, browserWith([]model.Tab{page}), Request{URL: url + "2", NoRecover: true}),
		expect(t.Context(), t, proof.NoOwnedMatch, browserWith([]model.Tab{diary}), Request{URL: url, Title: page.Title}),
		expect(t.Context(), t, proof.NoOwnedMatch, stuck, Request{URL: url}),
		expect(t.Context(), t, proof.BadConfig, stuck, Request{URL: "bank.test/pay?SECRET"}),
		expect(t.Context(), t, proof.BadConfig, stuck, Request{Session: url}),
		expect(t.Context(), t, proof.ChromeDown, &fakeBrowser{facts: Facts{Fault: proof.ChromeDown, Detail: leak.Error()}}, Request{}),
		expect(t.Context(), t, proof.AgentUnreachable, &fakeBrowser{onLook: func(context.Context) error { return leak }}, Request{}),
		expect(t.Context(), t, proof.Panic, &fakeBrowser{onLook: func(context.Context) error { panic(leak) }}, Request{}),
	} {
		data, err := json.Marshal(v)
		if err != nil || strings.Contains(string(data), "SECRET") || !strings.Contains(string(data), "bank.test/pay") {
			t.Errorf("got %s, %v", data, err)
		}
	}
}

func TestStringCannotSteerATerminal(t *testing.T) {
	v := proof.Verdict{Reason: proof.ChromeDown, Message: "a\x1b[2J\npass: b\u202e"}
	same(t, "line", v.String(), "fail (chrome_down): a [2J pass: b ")
}

func TestVerdictHasOnlyThePlaceOfThePersonsTab(t *testing.T) {
	for _, group := range []model.Group{{}, {Title: "SECRET"}, {Title: research.Title, Color: "red"}} {
		mine := model.Tab{Title: "SECRET", URL: "https://SECRET.test/", Group: group}
		inFakeTime(t, group.Title, func(t *testing.T) {
			lease := leaseWith(mine, model.Tab{Title: "Inbox", Group: research})
			failed := expect(t.Context(), t, proof.FrontTabNotOwned, lease, Request{Session: "research"})
			lease.after(time.Second, func(f *Facts) { f.Strip.Tabs[0].Active, f.Strip.Tabs[1].Active = true, false })
			broken := expect(t.Context(), t, proof.FrontTaken, lease, Request{Session: "research", Tab: 2, Work: workFor(time.Minute)})
			same(t, "the tab", failed.Tab, &proof.Tab{ID: 1, Window: 1, Position: 1})
			if data, _ := json.Marshal([]proof.Verdict{failed, broken}); strings.Contains(string(data), "SECRET") || broken.Tab.Title != "Inbox" {
				t.Errorf("got %s", data)
			}
		})
	}
}

func TestVerdictNamesATabOfClaudeInChrome(t *testing.T) {
	const title = "Node.js vs C#: which is faster?"
	inFakeTime(t, "", func(t *testing.T) {
		lease := leaseWith(model.Tab{Title: title, URL: "https://forum.test/", Group: model.Group{Title: "⌛Claude", Color: "orange"}})
		passed := expect(t.Context(), t, proof.OK, lease, Request{})
		same(t, "the tab", passed.Tab, &proof.Tab{ID: 1, Window: 1, Position: 1, Title: title, URL: "https://forum.test/", Group: "⌛Claude"})
	})
}
