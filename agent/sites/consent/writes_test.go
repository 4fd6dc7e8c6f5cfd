package consent

import (
	"context"
	"sync/atomic"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachWriteWaitsForItsOwnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rules, ids := &latest.Value[access.Rules]{}, &atomic.Int64{}
		store := &settings.Store{Home: config.Home(t.TempDir()), OnChange: func(now settings.Reading) { rules.Set(access.From(now)) }}
		l := NewLender(store, rules, &activity.Feed{}, func() int { return int(ids.Add(1)) })
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		must(l.AskBeforeWrites("crm.example", true))
		send := func(ctx context.Context, method, path string) (id int, sent chan bool) {
			sent = make(chan bool, 1)
			go func() {
				sent <- l.Confirm(ctx, access.Write{Method: method, URL: "https://crm.example" + path, Label: "Save"}, model.Ask{Session: "one"})
			}()
			synctest.Wait()
			return int(ids.Load()), sent
		}
		expect := func(what string, sent chan bool, want bool, waiting int) {
			t.Helper()
			if synctest.Wait(); len(sent) == 0 || <-sent != want || len(l.Asks()) != waiting {
				t.Fatalf("%s: want %v at once, and %d left of %+v", what, want, waiting, l.Asks())
			}
		}
		for range 10 {
			id, sent := send(t.Context(), "POST", "/a/1")
			must(l.AnswerWrite(id, No))
			expect("a no", sent, false, 0)
		}
		first, once := send(t.Context(), "POST", "/a/1")
		second, like := send(t.Context(), "POST", "/a/1")
		_, similar := send(t.Context(), "POST", "/a/2")
		other, unanswered := send(t.Context(), "DELETE", "/a/2")
		must(l.AnswerWrite(first, Yes))
		expect("a yes", once, true, 3)
		must(l.AnswerWrite(second, YesToLike))
		expect("a yes to the like", like, true, 1)
		expect("the like", similar, true, 1)
		if l.AnswerWrite(other, YesAlways) == nil || l.AnswerWrite(first, Yes) == nil {
			t.Error("a DELETE was taken for a read, or a write was answered twice")
		}
		time.Sleep(AskTimeout)
		expect("silence", unanswered, false, 0)

		search, sent := send(t.Context(), "POST", "/search")
		must(l.AnswerWrite(search, YesAlways))
		expect("always", sent, true, 0)
		if later := access.From((&settings.Store{Home: store.Home}).Reload()).SitesOf("two"); later.Waits(access.Write{Method: "POST", URL: "https://crm.example/search"}) {
			t.Error("the path is not remembered")
		}

		ctx, end := context.WithCancel(t.Context())
		for range maxWritesEach {
			_, sent = send(ctx, "PUT", "/b")
		}
		_, flood := send(ctx, "PUT", "/b")
		expect("a flood", flood, false, maxWritesEach)
		l.TakeOver(ctx, "one")
		_, persons := send(ctx, "PUT", "/b")
		expect("a take-over", persons, true, maxWritesEach)
		end()
		expect("a tab that has gone", sent, false, 0)
	})
}
