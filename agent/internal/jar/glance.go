package jar

import (
	"strings"

	"github.com/tidwall/gjson"

	"tabwarden/agent/internal/policy"
)

// isClean says whether one of the two events that come with every request has nothing to take out.
// Decoding and encoding them all would slow a page of many requests by a tenth.
func (s *Sieve) isClean(sites policy.Sites, method string, raw []byte) bool {
	params := gjson.GetBytes(raw, "params")
	switch {
	case !params.IsObject():
		return false
	case method == "Network.responseReceivedExtraInfo":
		text := strings.ToLower(params.Raw)
		return !strings.Contains(text, "set-cookie") && !strings.Contains(text, "cookieline")
	case method == "Network.requestWillBeSentExtraInfo":
		return s.sendsOnlyOpen(sites, params)
	}
	return false
}

func (s *Sieve) sendsOnlyOpen(sites policy.Sites, params gjson.Result) bool {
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
	return Around(sites, address).Access == policy.Open
}
