package alerts

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
)

// A rig is a service between an agent whose asks the test sets, and a webhook that the test can break.
type rig struct {
	*testing.T
	home    config.Home
	service *Service
	die     func()
	asks    latest.Value[[]model.Ask]

	answer latest.Value[error]
	got    latest.Value[[]Alert]
	tries  latest.Value[int]
}

func inRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, home: config.Home(t.TempDir()), die: func() {}}
		defer func() { r.die() }()
		test(r)
	})
}

func (r *rig) Watch(ctx context.Context, _ api.Watch) iter.Seq2[api.Update, error] {
	return func(yield func(api.Update, error) bool) {
		for asks := range r.asks.Follow(ctx) {
			if !yield(api.Update{Status: model.Status{Asks: asks, Problems: r.service.Problems()}}, nil) {
				return
			}
		}
	}
}

func (r *rig) send(_ context.Context, data []byte) error {
	r.tries.Update(func(n *int) { *n++ })
	var alert Alert
	err := errors.Join(r.answer.Get(), json.Unmarshal(data, &alert))
	if err == nil {
		r.got.Update(func(all *[]Alert) { *all = append(slices.Clip(*all), alert) })
	}
	return err
}

// start takes the place of a service that has died with no last word.
func (r *rig) start() {
	r.die()
	r.service = &Service{Settings: &settings.Store{Home: r.home}}
	ctx, stop := context.WithCancel(r.Context())
	var parts sync.WaitGroup
	hung := func(ctx context.Context, _ []byte) error { <-ctx.Done(); return ctx.Err() }
	for _, part := range r.service.parts(r, config.Alerts{}, map[string]destination{"webhook": r.send, "command": hung}) {
		parts.Go(func() { part(ctx) })
	}
	r.die = func() { stop(); parts.Wait() }
	synctest.Wait()
}

func (r *rig) ask(sessions ...string) {
	var asks []model.Ask
	for i, session := range sessions {
		asks = append(asks, model.Ask{ID: i, Session: session, Since: time.Now()})
	}
	r.asks.Set(asks)
	synctest.Wait()
}

func (r *rig) expect(events, codes string) {
	r.Helper()
	synctest.Wait()
	var gotEvents, gotCodes []string
	for _, alert := range r.got.Get() {
		gotEvents = append(gotEvents, alert.Event)
	}
	for _, problem := range r.service.Problems() {
		gotCodes = append(gotCodes, problem.Code)
	}
	if strings.Join(gotEvents, " ") != events || strings.Join(gotCodes, " ") != codes {
		r.Fatalf("got the events %q and the problems %q, want %q and %q", gotEvents, gotCodes, events, codes)
	}
}

func TestOutageIsAProblemAndLosesNothing(t *testing.T) {
	inRig(t, func(r *rig) {
		r.answer.Set(errors.New("down"))
		r.start()
		r.ask("post")
		time.Sleep(lasting / 2)
		r.expect("", "")
		time.Sleep(time.Hour)
		r.ask()
		time.Sleep(time.Minute)
		r.expect("", "alerts_failing")
		if tries := r.tries.Get(); tries > 70 {
			r.Errorf("%d tries in an hour", tries)
		}
		r.start()
		r.answer.Set(nil)
		time.Sleep(time.Hour)
		r.expect("ask ask_done agent_restarted", "")
	})
}

func TestRejectedAlertHoldsUpNoOther(t *testing.T) {
	inRig(t, func(r *rig) {
		r.answer.Set(errRejected)
		r.start()
		r.ask("post")
		r.expect("", "alerts_failing")
		r.answer.Set(nil)
		r.ask()
		r.ask("post")
		r.expect("ask_done ask", "")
		if got := r.got.Get(); got[0].Missed != 1 || got[1].Missed != 0 {
			r.Errorf("got %+v", got)
		}
	})
}

func TestQueueIsBounded(t *testing.T) {
	inRig(t, func(r *rig) {
		r.answer.Set(errors.New("down"))
		r.start()
		var sessions []string
		for i := range maxQueued + 7 {
			sessions = append(sessions, strings.Repeat("s", i+1))
		}
		r.ask(sessions...)
		r.answer.Set(nil)
		time.Sleep(lastRetry)
		if got := r.got.Get(); len(got) != maxQueued || got[0].Missed != 7 || got[0].Session != sessions[7] {
			r.Errorf("got %d, of which the first is %+v", len(got), got[0])
		}
	})
	q := queue{Alerts: []Alert{{Time: time.Now().Add(-maxAge - time.Minute)}, {Time: time.Now()}}}
	if q.trim(time.Now()); len(q.Alerts) != 1 || q.Missed != 1 {
		t.Errorf("got %+v", q)
	}
}

func TestFileOfAnyKindStopsNoAlert(t *testing.T) {
	stored, err := os.ReadFile("testdata/alerts-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		content, events, codes string
		files                  int
	}{
		{string(stored), "gate0_failing ask_done ask", "", 1},
		{`{"version": 1, "queues": {"webhook": null}}`, "ask", "", 1},
		{`{"version": 1, "que`, "ask", "", 2},
		{`{"version": 2}`, "ask", "file_unusable", 1},
	} {
		inRig(t, func(r *rig) {
			path := r.home.Path(config.AlertsFile)
			if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
				r.Fatal(err)
			}
			r.start()
			r.ask("post")
			r.expect(c.events, c.codes)
			files, _ := filepath.Glob(path + "*")
			if now, _ := os.ReadFile(path); len(files) != c.files || (string(now) == c.content) != (c.codes != "") {
				r.Errorf("%s became %s, in %q", c.content, now, files)
			}
		})
	}
}

func (*rig) Status(context.Context) (model.Status, error) { return model.Status{}, nil }
