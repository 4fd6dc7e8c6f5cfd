package gate0

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

func TestWhichTabIsPictured(t *testing.T) {
	other := model.Group{Title: model.Title("other"), Color: "yellow"}
	for name, c := range map[string]struct {
		req    Request
		paused []string
		want   []byte
	}{
		"the session's newest":  {req: Request{Session: "research"}, want: []byte{3}},
		"the one that is named": {req: Request{Session: "research", Title: "first", NoRecover: true}, want: []byte{2}},
		"one that never loads":  {req: Request{Session: "research", Open: compose}, want: []byte{5}},
		"one whose job failed":  {req: Request{Tab: 2, Work: workFor(time.Second)}, want: []byte{2}},
		"none for a pass":       {req: Request{Session: "research", Background: true}},
		"not the person's":      {req: Request{Tab: 1, NoRecover: true}},
		"not another session's": {req: Request{Session: "nobody", Tab: 4, NoRecover: true}},
		"not a guess":           {req: Request{}},
		"not a paused one":      {req: Request{Tab: 2, NoRecover: true}, paused: []string{"research"}},
	} {
		inFakeTime(t, name, func(t *testing.T) {
			browser := leaseWith(model.Tab{}, model.Tab{Title: "first", Group: research}, model.Tab{Group: research}, model.Tab{Group: other})
			browser.facts.Paused = c.paused
			c.req.Camera = func(_ context.Context, id int) ([]byte, error) {
				if slices.Contains(browser.calls, "undo") {
					return nil, errors.New("the tab may have been closed")
				}
				return []byte{byte(id)}, nil
			}
			var record fakeRecord
			verdict := Run(t.Context(), browser, &record, c.req)
			same(t, "the pictures for "+verdict.String(), record.pictures, c.want)
		})
	}
}

func TestCameraThatHangsCostsOnlyThePicture(t *testing.T) {
	inFakeTime(t, "", func(t *testing.T) {
		var record fakeRecord
		start := time.Now()
		v := Run(t.Context(), browserWith([]model.Tab{{}, {Group: research}}), &record, Request{
			Session: "research", Camera: func(ctx context.Context, _ int) ([]byte, error) { <-ctx.Done(); return nil, ctx.Err() },
		})
		if v.Reason != proof.FrontTabNotOwned || !strings.Contains(v.Message, "no picture was kept") || time.Since(start) > pictureTimeout {
			t.Errorf("got %q after %s", v, time.Since(start))
		}
		same(t, "the record", record.rows, []proof.Verdict{v})
	})
}

func TestReasonsListsThemAll(t *testing.T) {
	source, err := os.ReadFile("../model/proof/reason.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []proof.Reason
	for _, match := range regexp.MustCompile(`Reason = "(\w+)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, proof.Reason(match[1]))
	}
	same(t, "the reasons", proof.Reasons(), declared)
}
