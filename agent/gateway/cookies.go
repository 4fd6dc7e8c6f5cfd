package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/gateway/policy"
	"tabwarden/agent/home/config"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/jar"
	"tabwarden/chrome/cdp"
)

// cookieCall is a call for cookies, in either Chrome. Package jar makes the decisions.
type cookieCall struct{ *request }

func useCookies(request *request) (any, error) {
	r := cookieCall{request}
	params, err := r.read(nil)
	if err != nil {
		return nil, err
	}
	switch r.method {
	case "Storage.getCookies", "Network.getAllCookies", "Network.getCookies":
		return r.readCookies(params)
	case "Storage.clearCookies", "Network.clearBrowserCookies":
		return r.clearCookies(params)
	}
	return r.writeCookies(params)
}

// cookie is one of a call's or of Chrome's: what was read of it, and all of its fields.
type cookie struct {
	jar.Cookie
	fields fields
}

// UnmarshalJSON reads each field by its exact name, and keeps only what it has read for Chrome to see.
func (c *cookie) UnmarshalJSON(raw []byte) error {
	if err := json.Unmarshal(raw, &c.fields); err != nil {
		return err
	}
	var partition fields
	for key, value := range (cdp.Object{
		"name": &c.Name, "value": &c.Value, "url": &c.URL, "domain": &c.Domain, "path": &c.Path, "expires": &c.Expires, "partitionKey": &partition,
	}) {
		if err := c.fields.get(key, value); err != nil {
			return err
		}
	}
	if partition == nil {
		return nil
	}
	c.Partition, c.fields["partitionKey"] = &jar.Partition{}, encode(partition)
	return partition.get("topLevelSite", &c.Partition.TopLevelSite)
}

// MarshalJSON writes all of its fields.
func (c cookie) MarshalJSON() ([]byte, error) { return json.Marshal(c.fields) }

func plainCookies(cookies []cookie) []jar.Cookie {
	plain := make([]jar.Cookie, len(cookies))
	for i, c := range cookies {
		plain[i] = c.Cookie
	}
	return plain
}

func hostsOf(cookies []cookie) (hosts []string) {
	for _, c := range cookies {
		hosts = append(hosts, c.Host())
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

func (r cookieCall) noteCookies(use string, cookies []cookie) {
	if len(cookies) > 0 {
		r.note(activity.Cookies(r.c.session, use, hostsOf(cookies)...))
	}
}

func (r cookieCall) listCookies(method string, params fields) ([]cookie, error) {
	raw, err := r.backend.askCookies(r.request, method, params)
	if err != nil {
		return nil, err
	}
	list := struct{ Cookies []cookie }{[]cookie{}}
	err = json.Unmarshal(raw, &list)
	return list.Cookies, err
}

// openOnly drops the cookies that are closed to the session.
func (r cookieCall) openOnly(cookies []cookie) []cookie {
	sites := r.c.sites()
	return slices.DeleteFunc(cookies, func(c cookie) bool { return !c.OpenUnder(sites) })
}

func (r cookieCall) readCookies(params fields) (any, error) {
	cookies, err := r.listCookies(r.method, params)
	if err != nil {
		return nil, err
	}
	cookies = r.openOnly(cookies)
	r.noteCookies("read", cookies)
	return cdp.Object{"cookies": cookies}, nil
}

// clearCookies spares the person's cookies of closed sites, by expiring each of the others.
func (r cookieCall) clearCookies(params fields) (any, error) {
	if r.backend.isPrivate() {
		r.note(activity.Cookies(r.c.session, "cleared"))
		return forward(r.request)
	}
	all, err := r.listCookies("Storage.getCookies", params)
	if err != nil {
		return nil, err
	}
	method, open := r.method, r.openOnly(slices.Clone(all))
	if len(open) < len(all) {
		for _, c := range open {
			c.fields["expires"] = encode(1)
		}
		method, params = "Storage.setCookies", fields{"cookies": encode(open)}
	}
	result, err := r.backend.askCookies(r.request, method, params)
	if err == nil {
		r.noteCookies("deleted", open)
	}
	return result, err
}

// writeCookies sets and deletes. Playwright and Puppeteer delete a cookie by setting it again, expired,
// and do so in one call for every site that has one of that name. So the session's own part of such a
// call is carried out, and the rest is refused.
func (r cookieCall) writeCookies(params fields) (any, error) {
	writes, err := r.writes(params)
	if err != nil {
		return nil, err
	}
	sites := r.c.sites()
	for _, c := range writes {
		if decision := c.Under(sites); decision.Access != access.Open {
			return nil, r.block(c.Host(), decision.Why())
		}
	}
	outcomes, err := r.judge(writes)
	if err != nil {
		return nil, err
	}
	var allowed []cookie
	by := map[jar.Outcome][]cookie{}
	for i, c := range writes {
		by[outcomes[i]] = append(by[outcomes[i]], c)
		if outcomes[i] != jar.OutOfReach {
			allowed = append(allowed, c)
		}
	}
	var result json.RawMessage
	if len(allowed) > 0 || len(writes) == 0 {
		if result, err = r.backend.askCookies(r.request, r.method, withCookies(r.method, params, allowed)); err != nil {
			return nil, err
		}
	}
	r.noteWrites(by)
	if len(by[jar.OutOfReach]) > 0 {
		return nil, r.refusal(policy.OutOfReach(someOf(hostsOf(by[jar.OutOfReach])), someOf(hostsOf(by[jar.Deletes]))))
	}
	return result, nil
}

func takesList(method string) bool { return strings.HasSuffix(method, ".setCookies") }

// writes lists the cookies that a call would set. One that it would delete is listed as expired.
func (r cookieCall) writes(params fields) (writes []cookie, err error) {
	if takesList(r.method) {
		err = params.get("cookies", &writes)
		return writes, err
	}
	var one cookie
	if err := json.Unmarshal(r.params, &one); err != nil {
		return nil, err
	}
	if r.method == "Page.deleteCookie" {
		one.Cookie = jar.Cookie{URL: one.URL}
		err = params.get("cookieName", &one.Name)
	}
	if r.method != "Network.setCookie" {
		one.Value, one.Expires = "", new(float64)
	}
	return []cookie{one}, err
}

// withCookies is a call's parameters, with its cookies as they were read.
func withCookies(method string, params fields, cookies []cookie) fields {
	if !takesList(method) {
		return cookies[0].fields
	}
	if len(cookies) > 0 {
		params["cookies"] = encode(cookies)
	}
	return params
}

// judge says what each write would come to. In a private Chrome no cookie is the person's.
func (r cookieCall) judge(writes []cookie) ([]jar.Outcome, error) {
	g, session := r.c.gateway, r.c.session
	reach := jar.Reach{Session: session, Makers: &g.makers, All: r.backend.isPrivate() || g.rules.Get().Of(session).Allows(config.ClearData)}
	if r.backend.isPrivate() {
		return reach.Judge(plainCookies(writes), plainCookies(writes), time.Now()), nil
	}
	method := "Network.getAllCookies"
	if inPage[r.method] != "" {
		method = "Storage.getCookies"
	}
	there, err := r.listCookies(method, fields{})
	if err != nil {
		return nil, err
	}
	// The strip has a tab's new address up to a second late.
	pages, err := r.c.index.Of(r.c.ctx, r.c.view(), session, targets.Only("page"))
	for _, page := range pages {
		reach.Pages = append(reach.Pages, page.URL)
	}
	return reach.Judge(plainCookies(writes), plainCookies(there), time.Now()), err
}

func (r cookieCall) noteWrites(by map[jar.Outcome][]cookie) {
	for _, c := range by[jar.Sets] {
		r.c.gateway.makers.Note(r.c.session, c.Cookie)
	}
	r.noteCookies("set", slices.Concat(by[jar.Sets], by[jar.Repeats]))
	r.noteCookies("deleted", by[jar.Deletes])
}

// someOf names the first few of some sites.
func someOf(sites []string) string {
	const most = 3
	if len(sites) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(sites[:most], ", "), len(sites)-most)
	}
	return strings.Join(sites, ", ")
}
