package gateway

import (
	"context"
	"testing"

	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/access"
)

func (r *rig) setSites(sites access.SiteRules) {
	r.SetRules(access.Rules{Secret: "secret", Sites: sites.Book()})
}

var noBank = access.SiteRules{Sections: []config.Section{{Deny: []string{"bank.example"}, Ask: []string{"mail.example"}}}}

func TestACallThatNamesAClosedSiteNeverReachesChrome(t *testing.T) {
	r := newRig(t)
	r.setSites(noBank)
	c, own := r.connect()
	for i, method := range []string{"Page.navigate", "Fetch.continueRequest", "Network.continueInterceptedRequest"} {
		c.call(1, own, method, `{"url":"https://www.bank.example/","requestId":"7"}`)
		c.expect(`{"id":1,"error"`, "tabwarden", "bank.example", "under [sites]")
		c.call(10+i, own, method, `{"url":"https://shop.example/"}`)
		if r.chrome.Await(method, 1).ID != 10+i {
			t.Errorf("%s passed", method)
		}
	}
	r.chrome.Await("Fetch.failRequest", 1)
}

func TestATabOnAClosedSiteCanOnlyLeaveIt(t *testing.T) {
	for site, why := range map[string]string{"bank.example": "bank.example is closed", "mail.example": "mail.example needs the person's yes"} {
		t.Run(site, func(t *testing.T) {
			r := newRig(t, func(g *Gateway) {
				g.AskSite = func(context.Context, string, string) bool {
					t.Error("the person was asked about a page that is on its way out")
					return false
				}
			})
			c, own := r.connect()
			there := ownTab
			there.URL = "https://" + site + "/"
			r.strip(there)
			r.setSites(noBank)
			c.call(1, own, "Runtime.evaluate", `{"expression":"document.cookie"}`)
			c.expect(`{"id":1,"error"`, why)
			c.call(2, own, "Page.navigate", `{"url":"https://shop.example/"}`)
			c.expect(`{"id":2,"result"`)
		})
	}
}

func TestACallForThePageAfterAClosedOneWaitsForTheStripToShowIt(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	tab := ownTab
	tab.URL = "https://bank.example/"
	r.strip(tab)
	r.setSites(noBank)
	c.call(1, own, "Runtime.evaluate", `{}`)
	c.call(2, "", "Browser.getVersion", `{}`)
	if c.expect(`{"id":2,"result"`); len(callsWith(r.chrome, "Runtime.evaluate", "{}")) > 0 {
		t.Fatal("it passed while the tab was on the closed site")
	}
	tab.URL = "https://shop.example/"
	r.strip(tab)
	c.expect(`{"id":1,"result"`)
}

func TestACallThatWaitsForThePersonDelaysNoOther(t *testing.T) {
	answered := make(chan struct{})
	r := newRig(t, func(g *Gateway) {
		g.AskSite = func(ctx context.Context, _, _ string) bool {
			select {
			case <-answered:
			case <-ctx.Done():
			}
			return true
		}
	})
	r.setSites(noBank)
	c, own := r.connect()
	c.call(1, own, "Page.navigate", `{"url":"https://mail.example/"}`)
	c.call(2, own, "Runtime.evaluate", `{}`)
	if c.expect(`{"id":2,"result"`); len(r.chrome.Calls("Page.navigate")) > 0 {
		t.Fatal("it passed before the answer")
	}
	r.setSites(access.SiteRules{Sections: noBank.Sections, Granted: map[string][]string{"ours": {"mail.example"}}})
	close(answered)
	c.expect(`{"id":1,"result"`)
}
