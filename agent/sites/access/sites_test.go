package access

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model/web"
)

func TestWhichRuleDecides(t *testing.T) {
	book := SiteRules{
		Sections: []config.Section{
			{Deny: []string{"bank.example", "admin.mail.example", web.Files}, Ask: []string{"mail.example"}},
			{Sessions: "post*", Only: []string{"social.example", "bank.example", "mail.example"}},
		},
		KeptOff: []string{"clinic.example"},
		Granted: map[string][]string{"reader": {"mail.example", "bank.example"}},
	}.Book()
	for _, c := range []struct{ session, address, want string }{
		{"shop", "https://login.bank.example/", `bank.example is closed to this session by deny = "bank.example" under [sites]`},
		{"shop", "https://notbank.example/", "no rule keeps this session from notbank.example"},
		{"shop", "https://bank.example.org/", "no rule keeps this session from bank.example.org"},
		{"shop", "file:///etc/hosts", `file:// is closed to this session by deny = "file://" under [sites]`},
		{"shop", "https://clinic.example/", `clinic.example is closed to this session by "Keep agents off this site"`},
		{"shop", "https://mail.example/", `mail.example needs the person's yes, by ask = "mail.example" under [sites]`},
		{"shop", "https://", "an address that cannot be read is closed to this session by the site rules"},
		{"reader", "https://mail.example/", "mail.example is open to this session by the person's yes"},
		{"reader", "https://admin.mail.example/", `admin.mail.example is closed to this session by deny = "admin.mail.example" under [sites]`},
		{"reader", "https://bank.example/", `bank.example is closed to this session by deny = "bank.example" under [sites]`},
		{"Poster", "https://social.example/", `social.example is open to this session by only under [session."post*"]`},
		{"poster", "https://news.example/", `news.example is closed to this session by only under [session."post*"]`},
		{"poster", "https://bank.example/", `bank.example is closed to this session by deny = "bank.example" under [sites]`},
		{"poster", "https://mail.example/", `mail.example needs the person's yes, by ask = "mail.example" under [sites]`},
		{"poster", "about:blank", "no rule keeps this session from an address that has no site"},
	} {
		if got := book.Of(c.session).Page(c.address).Why(); got != c.want {
			t.Errorf("%s at %s:\n got %s\nwant %s", c.session, c.address, got, c.want)
		}
	}
}

func TestACookieIsClosedIfAClosedSiteWouldGetIt(t *testing.T) {
	book := SiteRules{Sections: []config.Section{
		{Deny: []string{"pay.big.example"}, Ask: []string{"mail.portal.example"}},
		{Sessions: "poster", Only: []string{"app.social.example"}},
	}}.Book()
	for _, c := range []struct {
		session, domain string
		want            Access
	}{
		{"shop", "pay.big.example", Closed}, {"shop", ".big.example", Closed}, {"shop", "big.example", Open}, {"shop", ".maps.big.example", Open},
		{"shop", ".portal.example", Ask}, {"shop", "portal.example", Open},
		{"poster", "app.social.example", Open}, {"poster", ".social.example", Open}, {"poster", "social.example", Closed}, {"poster", "news.example", Closed},
	} {
		if got := book.Of(c.session).Cookie(c.domain); got.Access != c.want {
			t.Errorf("%s with a cookie of %s: %s", c.session, c.domain, got.Why())
		}
	}
}

func TestNoRulesOpenEverySiteAndUnknownRulesNone(t *testing.T) {
	for book, want := range map[*SiteBook]Access{nil: Open, SiteRules{}.Book(): Open, SiteRules{Unknown: true}.Book(): Closed} {
		s := book.Of("shop")
		for _, got := range []Decision{s.Page("https://a.example/"), s.Load("https://a.example/"), s.Cookie(".a.example")} {
			if got.Access != want {
				t.Errorf("%+v: %s", book.Rules(), got.Why())
			}
		}
	}
}

func TestAnAllowanceIsOnlyForItsOwnSessions(t *testing.T) {
	rules := Rules{Allow: []string{config.Sound}, Sites: SiteRules{Sections: []config.Section{{Sessions: "perf*", Allow: []string{config.Clipboard}}}}.Book()}
	perf, shop := rules.Of("perf-2"), rules.Of("shop")
	if !perf.Allows(config.Clipboard) || !perf.Allows(config.Sound) || shop.Allows(config.Clipboard) || !shop.Allows(config.Sound) || rules.Allows(config.Clipboard) {
		t.Errorf("perf-2 has %q, and shop %q", perf.Allow, shop.Allow)
	}
}

// dice makes rules and addresses from so few labels that they often meet, and often nearly do.
type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) site() string {
	site := d.pick("a.test", "aa.test", "a.example", "xn--bcher-kva.test")
	for range d.IntN(3) {
		site = d.pick("a.", "b.", "a-b.") + site
	}
	return site
}

func (d dice) sites() (sites []string) {
	for range d.IntN(3) {
		sites = append(sites, d.site())
	}
	return sites
}

func (d dice) rules() SiteRules {
	rules := SiteRules{KeptOff: d.sites(), Granted: map[string][]string{"shop": d.sites(), "post": d.sites()}}
	for range d.IntN(4) {
		section := config.Section{Sessions: d.pick("", "*", "shop", "SHOP", "shop*", "*2", "s*p*2", "*o*", "shop*p"), Deny: d.sites(), Ask: d.sites()}
		if d.IntN(2) == 0 {
			section.Only = slices.Concat(d.sites(), d.sites())
		}
		rules.Sections = append(rules.Sections, section)
	}
	return rules
}

// spell writes a host in one of the ways that mean the same.
func (d dice) spell(host string) string {
	host = strings.Replace(host, "xn--bcher-kva", d.pick("xn--bcher-kva", "bücher"), 1)
	return d.pick(host, strings.ToUpper(host)) + d.pick("", ".") + d.pick("", ":8443") + d.pick("", "/", "/"+d.site(), "?to=https://"+d.site(), "#@"+d.site())
}

// plainly decides as the manual says, with no index.
func plainly(rules SiteRules, session, host string, isPage bool) Access {
	lists := func(sites []string) bool {
		return slices.ContainsFunc(sites, func(site string) bool { return strings.HasSuffix("."+host, "."+site) })
	}
	access := Open
	for _, s := range append(slices.Clone(rules.Sections), config.Section{Deny: rules.KeptOff}) {
		switch applies, _ := path.Match(strings.ToLower(s.Sessions), session); {
		case !applies && s.Sessions != "":
		case lists(s.Deny), isPage && len(s.Only) > 0 && !lists(s.Only):
			return Closed
		case lists(s.Ask) && !lists(rules.Granted[session]):
			access = Ask
		}
	}
	return access
}

func TestTheMatcherAgreesWithAPlainReadingOfTheRules(t *testing.T) {
	seen := map[Access]int{}
	for seed := range uint64(5000) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		rules, session, host := d.rules(), d.pick("shop", "shop-2", "post"), d.site()
		address := d.pick("https://", "HTTP://", "wss://", "blob:https://", "https://"+d.site()+"@") + d.spell(host)
		sites := rules.Book().Of(session)
		must := func(holds bool, what string) {
			if !holds {
				t.Fatalf("seed %d: %s, for %s at %s under %+v", seed, what, session, address, rules)
			}
		}

		page, load := sites.Page(address), sites.Load(address)
		seen[page.Access]++
		must(page.Access == plainly(rules, session, host, true), "the page is "+page.Access.String())
		must(load.Access == plainly(rules, session, host, false), "the load is "+load.Access.String())
		must(page.Access == Open || page.Rule != "" && web.Covers(page.Site, host), "the refusal is unexplained")
		must(sites.Cookie(host).Access == page.Access, "a cookie differs from its page")
		must(sites.Cookie("."+host).Access <= load.Access, "a shared cookie is more open than its site")
		for _, closed := range sites.Deny() {
			must(!web.Covers(host, closed) || sites.Cookie("."+host).Access == Closed, "a cookie of "+closed+" is lent")
		}

		rules.Sections = append(rules.Sections, d.rules().Sections...)
		more := rules.Book().Of(session).Page(address).Access
		must(more <= page.Access, "more rules opened it")
		slices.Reverse(rules.Sections)
		must(rules.Book().Of(session).Page(address).Access == more, "the order of sections matters")

		typed := d.pick("", "https://", "*://") + d.pick("", "*.", "www.") + d.spell(host)
		read, err := web.ReadSite(typed)
		must(read == host, fmt.Sprintf("%q is read as %q, %v", typed, read, err))
	}
	if min(seen[Closed], seen[Ask], seen[Open]) < 100 {
		t.Errorf("too few cases of some kind: %v", seen)
	}
}

// What is saved in sites.json must be read back, or every site would be closed.
func FuzzASiteThatIsReadIsASite(f *testing.F) {
	for _, seed := range []string{"https://www.Bücher.example:1/a", "[::1]", "*.a.b.", "http://a..b/", "http://a_b/", "1.2.3.4", "10.0..", "http://10.0../"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if site, err := web.ReadSite(text); err == nil && !web.IsSite(site) {
			t.Errorf("ReadSite(%q) = %q", text, site)
		}
		if site := web.WholeSiteOf(text); site != "" && !web.IsSite(site) {
			t.Errorf("WholeSiteOf(%q) = %q", text, site)
		}
	})
}
