package jar

import (
	"testing"
	"time"
)

func TestWhatAWriteComesTo(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	in := func(seconds float64) *float64 { at := float64(now.Unix()) + seconds; return &at }
	untilTheEnd, framed := -1.0, &Partition{"https://bank.example"}
	login := func(domain string) Cookie { return Cookie{Name: "id", Value: "login", Domain: domain, Path: "/"} }
	made := Cookie{Name: "made", Value: "1", Domain: "far.example", Path: "/"}
	there := []Cookie{
		login("bank.example"), login(".shop.example"), login("api.shop.example"), login("theirs.github.io"), login("10.0.0.1"), made,
		{Name: "changed", Value: "by the person", Domain: "far.example"},
		{Name: "rival", Value: "1", Domain: "far.example"},
		{Name: "brief", Value: "1", Domain: "bank.example", Expires: in(20)},
		{Name: "framed", Value: "1", Domain: "shop.example", Partition: framed},
	}
	reach := Reach{Session: "ours", Pages: []string{"about:blank", "https://www.shop.example/cart", "https://ours.github.io/", "http://127.0.0.1/"}, Makers: &Makers{}}
	reach.Makers.Note("ours", Cookie{Name: "made", Value: "1", URL: "https://far.example/"})
	reach.Makers.Note("ours", Cookie{Name: "changed", Value: "1", Domain: "far.example"})
	reach.Makers.Note("theirs", Cookie{Name: "rival", Value: "1", Domain: "far.example"})
	all := reach
	all.All = true

	for name, c := range map[string]struct {
		write Cookie
		want  Outcome
	}{
		"its own site's":              {Cookie{Name: "id", Domain: ".shop.example", Expires: in(-1)}, Deletes},
		"its own site's, next door":   {Cookie{Name: "id", Domain: "api.shop.example", Expires: new(float64)}, Deletes},
		"one that it set":             {Cookie{Name: "made", Domain: "far.example", Expires: in(0)}, Deletes},
		"another site's":              {Cookie{Name: "id", Domain: "bank.example", Expires: in(-1)}, OutOfReach},
		"by address":                  {Cookie{Name: "id", URL: "HTTPS://BANK.example:8443/x", Expires: in(-1)}, OutOfReach},
		"by a domain and an address":  {Cookie{Name: "id", URL: "https://shop.example/", Domain: ".Bank.example", Expires: in(-1)}, OutOfReach},
		"by a short life":             {Cookie{Name: "id", Value: "login", Domain: "bank.example", Expires: in(5)}, OutOfReach},
		"by emptying it":              {Cookie{Name: "id", Domain: "bank.example"}, OutOfReach},
		"a neighbour's on one host":   {Cookie{Name: "id", Domain: "theirs.github.io", Expires: in(-1)}, OutOfReach},
		"a like address's":            {Cookie{Name: "id", Domain: "10.0.0.1", Expires: in(-1)}, OutOfReach},
		"one that has changed since":  {Cookie{Name: "changed", Domain: "far.example", Expires: in(-1)}, OutOfReach},
		"another session's":           {Cookie{Name: "rival", Domain: "far.example", Expires: in(-1)}, OutOfReach},
		"its site's, in another page": {Cookie{Name: "framed", Domain: "shop.example", Partition: framed, Expires: in(-1)}, OutOfReach},
		"one that is not there":       {Cookie{Name: "none", Domain: "bank.example", Expires: in(-1)}, Misses},
		"at another path":             {Cookie{Name: "id", Domain: "bank.example", Path: "/other", Expires: in(-1)}, Misses},
		"a new one":                   {Cookie{Name: "new", Value: "1", Domain: "bank.example"}, Sets},
		"a saved login":               {Cookie{Name: "id", Value: "saved", Domain: "bank.example", Expires: &untilTheEnd}, Sets},
		"as it is":                    {login("bank.example"), Repeats},
		"as it is, near its end":      {Cookie{Name: "brief", Value: "1", Domain: "bank.example", Expires: in(20)}, Repeats},
	} {
		if got := reach.Judge([]Cookie{c.write}, there, now)[0]; got != c.want {
			t.Errorf("%s: outcome %d, want %d", name, got, c.want)
		}
		if all.Judge([]Cookie{c.write}, there, now)[0] == OutOfReach {
			t.Errorf("%s: out of reach although the setting allows it", name)
		}
	}
}

func TestMakersForgetTheOldestFirst(t *testing.T) {
	var makers Makers
	nth := func(n int) Cookie { return Cookie{Name: "n", Value: time.Duration(n).String(), Domain: "a.example"} }
	for n := range 2*maxRemembered + 1 {
		makers.Note("ours", nth(n))
	}
	if makers.made("ours", nth(0)) || !makers.made("ours", nth(maxRemembered)) {
		t.Error("the first is remembered, or one of the latest is not")
	}
}
