package consent

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

// office is a desk on a fake clock, where bank.example is denied and every other .example must be asked for.
type office struct {
	*testing.T
	Desk

	mu        sync.Mutex
	granted   map[string][]string
	announced int
	refusals  []string
}

func inOffice(t *testing.T, test func(o *office)) {
	synctest.Test(t, func(t *testing.T) {
		o, lastID := &office{T: t, granted: map[string][]string{}}, 0
		o.Desk = Desk{
			Sites:  o.sites,
			NextID: func() int { lastID++; return lastID },
			OnAsk:  func() { o.locked(func() { o.announced++ }) },
			OnEnd:  func(_ model.Ask, refusal string) { o.locked(func() { o.refusals = append(o.refusals, refusal) }) },
		}
		test(o)
	})
}

func (o *office) locked(do func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	do()
}

func (o *office) sites(session string) (sites access.Sites) {
	sections := []config.Section{{Deny: []string{"bank.example"}, Ask: []string{"example"}}}
	o.locked(func() { sites = access.SiteRules{Sections: sections, Granted: o.granted}.Book().Of(session) })
	return sites
}

func (o *office) grant(session, site string) {
	o.locked(func() { o.granted[session] = append(o.granted[session], site) })
	o.Review()
}

// wants makes a request, and returns a way to check that it "waits", or has had a "yes" or a "no".
func (o *office) wants(session, site string) (is func(want string)) {
	state := "waits"
	go func() {
		answer := map[bool]string{true: "yes", false: "no"}[o.Ask(o.Context(), session, site)]
		o.locked(func() { state = answer })
	}()
	synctest.Wait()
	return func(want string) {
		o.Helper()
		synctest.Wait()
		var got string
		if o.locked(func() { got = state }); got != want {
			o.Fatalf("%s for %s: %s, want %s", session, site, got, want)
		}
	}
}

func TestAYesFreesEveryRequestOfThatSessionForThatSite(t *testing.T) {
	inOffice(t, func(o *office) {
		first, second := o.wants("shop", "mail.example"), o.wants("shop", "mail.example")
		otherSite, otherSession := o.wants("shop", "chat.example"), o.wants("post", "mail.example")
		first("waits")
		o.grant("shop", "mail.example")
		first("yes")
		second("yes")
		otherSite("waits")
		otherSession("waits")
		o.wants("shop", "mail.example")("yes")
		if o.announced != 3 || len(o.Asks()) != 2 {
			o.Errorf("announced %v, and %+v still wait", o.announced, o.Asks())
		}
	})
}

func TestOnlyASiteThatAsksTroublesThePerson(t *testing.T) {
	inOffice(t, func(o *office) {
		o.wants("shop", "bank.example")("no")
		o.wants("shop", "news.test")("yes")
		if o.announced > 0 {
			o.Error("the person was asked")
		}
	})
}

func TestNoAnswerMeansNo(t *testing.T) {
	inOffice(t, func(o *office) {
		is := o.wants("shop", "mail.example")
		time.Sleep(AskTimeout - time.Second)
		is("waits")
		time.Sleep(time.Second)
		is("no")
		if !slices.Equal(o.refusals, []string{Silence}) || len(o.Asks()) > 0 {
			o.Errorf("refused with %q, and %+v still wait", o.refusals, o.Asks())
		}
		o.wants("shop", "mail.example")("no")
		time.Sleep(silenceStands)
		o.wants("shop", "mail.example")("waits")
	})
}

func TestAnAskOutlastsAClientThatGivesUp(t *testing.T) {
	inOffice(t, func(o *office) {
		ctx, cancel := context.WithTimeout(o.Context(), time.Minute)
		defer cancel()
		if o.Ask(ctx, "shop", "mail.example") || len(o.Asks()) != 1 {
			o.Errorf("the asks are %+v", o.Asks())
		}
	})
}

func TestEachNoStandsTwiceAsLongUntilTheWorkEnds(t *testing.T) {
	inOffice(t, func(o *office) {
		refuse := func() {
			is := o.wants("shop", "mail.example")
			is("waits")
			o.Refuse(o.Asks()[0].ID)
			is("no")
		}
		for _, stands := range []time.Duration{noStands, 2 * noStands, 4 * noStands} {
			refuse()
			time.Sleep(stands - time.Second)
			o.wants("shop", "mail.example")("no")
			time.Sleep(time.Second)
		}
		refuse()
		other, ended := o.wants("post", "mail.example"), o.wants("shop", "chat.example")
		o.Forget("shop")
		ended("no")
		other("waits")
		o.wants("shop", "mail.example")("waits")
	})
}

func TestAPageCannotFloodThePerson(t *testing.T) {
	flood := func(o *office, session string) {
		for i := range 50 {
			o.wants(session, fmt.Sprintf("s%d.example", i))
		}
	}
	inOffice(t, func(o *office) {
		for range 5 {
			if flood(o, "shop"); len(o.Asks()) > maxOpenEach {
				o.Fatalf("%d asks at once", len(o.Asks()))
			}
			for _, ask := range o.Asks() {
				o.Refuse(ask.ID)
			}
		}
		if o.announced != maxUnwelcome {
			o.Errorf("the person was asked %d times", o.announced)
		}
		o.wants("post", "mail.example")("waits")
		for i := range 20 {
			flood(o, fmt.Sprint("session-", i))
		}
		if len(o.Asks()) != maxOpen {
			o.Errorf("%d asks at once", len(o.Asks()))
		}
	})
}
