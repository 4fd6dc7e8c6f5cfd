package agent

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/access"
)

// lender is an agent with site rules, and no Chrome or desktop.
type lender struct {
	*testing.T
	*agent
}

func newLender(t *testing.T) lender {
	home := config.Home(t.TempDir())
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+home.Path("no bus"))
	if runtime.GOOS == "darwin" {
		t.Setenv("PATH", string(home)) // With no osascript.
	}
	l := lender{t, newAgent(t.Context(), Options{Home: home}, false)}
	t.Cleanup(l.closeActivity)
	l.configure("[sites]\ndeny = ['bank.example']\nask = ['mail.example', 'chat.example']")
	return l
}

func (l lender) configure(text string) {
	if err := os.WriteFile(l.Home.Path(config.ConfigFile), []byte(text), 0o600); err != nil {
		l.Fatal(err)
	}
	l.settings.Reload()
}

// raises runs a request until it has become an ask, and returns a way to wait for its outcome.
func raises[T any](l lender, request func(context.Context) T) (outcome func() T) {
	ctx, cancel := context.WithTimeout(l.Context(), scripted.Patience)
	l.Cleanup(cancel)
	before, done := len(l.board.Now().Asks), make(chan T, 1)
	go func() { done <- request(ctx) }()
	scripted.Eventually(l.T, "the ask", func() bool { return len(l.board.Now().Asks) > before })
	return func() T {
		l.Helper()
		result := <-done
		if ctx.Err() != nil {
			l.Fatal("there was no answer")
		}
		return result
	}
}

func (l lender) wants(site string) (yes func() bool) {
	return raises(l, func(ctx context.Context) bool { return l.profiles.Default().Gateway.AskSite(ctx, "shop", site) })
}

func (l lender) needsHelp(session string) (outcome func() error) {
	return raises(l, func(ctx context.Context) error {
		return api.Send(ctx, &l.mux, api.Ask{Session: session, Message: "Help"})
	})
}

// does requires an action to succeed, or else to fail with these words.
func (l lender) does(action api.Request, failure string) {
	l.Helper()
	if err := api.Send(l.Context(), &l.mux, action); (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
		l.Fatalf("%+v: got %v, want %q", action, err, failure)
	}
}

func (l lender) has(session, site string, want access.Access) {
	l.Helper()
	if got := l.rules.Get().SitesOf(session).Site(site); got.Access != want {
		l.Errorf("%s: %s; want %s", session, got.Why(), want)
	}
}

func TestAYesIsForOneSessionAndCanBeWithdrawn(t *testing.T) {
	l := newLender(t)
	yes := l.wants("mail.example")
	if l.does(api.Done{}, ""); !yes() {
		t.Fatal("the request was refused")
	}
	l.has("shop", "inbox.mail.example", access.Open)
	l.has("shop", "chat.example", access.Ask)
	l.has("post", "mail.example", access.Ask)

	l.does(api.Withdraw{Session: "post"}, "no such yes")
	l.does(api.Withdraw{Site: "https://Inbox.mail.example/1"}, "")
	l.has("shop", "mail.example", access.Ask)
}

func TestAYesToSeveralAsksOpensNoSite(t *testing.T) {
	l := newLender(t)
	helped, mail, chat := l.needsHelp("shop"), l.wants("mail.example"), l.wants("chat.example")
	if l.does(api.Done{}, ""); helped() != nil {
		t.Error("the ask for help was not done")
	}
	l.does(api.Done{Session: "shop"}, "shop for mail.example (ask 2), shop for chat.example (ask 3)")
	l.does(api.Done{Session: "post", Site: "mail.example"}, "no such ask")
	l.has("shop", "mail.example", access.Ask)

	l.does(api.Done{Site: "https://www.mail.example/"}, "")
	l.does(api.Done{No: true}, "")
	if !mail() || chat() {
		t.Errorf("the yeses are %+v", l.board.Now().Grants)
	}
}

func TestANoAnswersEveryAskAndALaterYesOverridesIt(t *testing.T) {
	l := newLender(t)
	helped, mail := l.needsHelp("shop"), l.wants("mail.example")
	l.does(api.Done{No: true}, "")
	if err := helped(); !errors.Is(err, api.ErrDeclined) || mail() {
		t.Fatalf("the ask for help ended with %v, and the yeses are %+v", err, l.board.Now().Grants)
	}
	l.does(api.Allow{Session: "shop", Site: "mail.example"}, "")
	l.has("shop", "mail.example", access.Open)
	l.does(api.Allow{Session: "shop", Site: "bank.example"}, "no yes overrides")
	l.does(api.Allow{Session: "shop", Site: "news.example"}, "need not ask")
}

func TestANewRuleSettlesAnAskThatWaits(t *testing.T) {
	l := newLender(t)
	mail, chat := l.wants("mail.example"), l.wants("chat.example")
	if l.configure("[sites]\ndeny = ['mail.example']"); mail() || !chat() || len(l.board.Now().Asks) > 0 {
		t.Errorf("the asks are %+v", l.board.Now().Asks)
	}
}

func TestKeepingAgentsOffASiteOutranksAYes(t *testing.T) {
	l := newLender(t)
	l.does(api.Allow{Session: "shop", Site: "mail.example"}, "")
	l.does(api.KeepOff{URL: "https://inbox.mail.example/1", On: true}, "")
	l.has("shop", "mail.example", access.Closed)
	l.does(api.KeepOff{Site: "mail.example"}, "")
	l.has("shop", "mail.example", access.Open)

	l.does(api.KeepOff{URL: "about:blank", On: true}, "on no site")
	l.does(api.KeepOff{URL: "http://intranet/", On: true}, "")
	l.does(api.KeepOff{Site: "intranet"}, "")
}
