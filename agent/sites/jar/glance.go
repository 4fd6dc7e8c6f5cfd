package jar

import (
	"strings"

	"github.com/tidwall/gjson"

	"tabwarden/agent/sites/access"
)

// isClean says whether one of the two events that come with every request has nothing to take out.
// Decoding and encoding them all would slow a page of many requests by a tenth.
func (s *Sieve) isClean(sites access.Sites, method string, raw []byte) bool {
	switch method {
	case "Network.responseReceivedExtraInfo":
		params := gjson.GetBytes(raw, "params")
		text := strings.ToLower(params.Raw)
		return params.IsObject() && !strings.Contains(text, "set-cookie") && !strings.Contains(text, "cookieline")
	case "Network.requestWillBeSentExtraInfo":
		params := gjson.GetBytes(raw, "params")
		return params.IsObject() && s.sendsOnlyOpen(sites, params)
	}
	return false
}

func (s *Sieve) sendsOnlyOpen(sites access.Sites, params gjson.Result) bool {
	var address string
	for name, value := range params.Get("headers").ForEach {
		if namesHost(name.Str) {
			address = addressOf(value.Str)
		}
	}
	s.remember(params.Get("requestId").Str, address)
	for _, entry := range params.Get("associatedCookies").ForEach {
		cookie := Cookie{Domain: entry.Get("cookie.domain").Str}
		if key := entry.Get("cookie.partitionKey"); key.IsObject() {
			cookie.Partition = &Partition{key.Get("topLevelSite").Str}
		}
		if !cookie.OpenUnder(sites) {
			return false
		}
	}
	return Around(sites, address).Access == access.Open
}
