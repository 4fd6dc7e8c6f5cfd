package plain

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"café 日本語":              "café 日本語",
		"123456789":             "1234567…",
		"a\r\nb\tc":             "a  b c",
		"\x1b[2J\u009b0m":       " [2J 0m",
		"a\u202eb\u2028c\u2066": "a b c ",
		"a\xffb":                "a\ufffdb",
	} {
		if got := Line(text, 8); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAddress(t *testing.T) {
	for url, want := range map[string]string{
		"https://example.com:8443/@ann":                              "https://example.com:8443/@ann",
		"https://example.com/a?token=1#b":                            "https://example.com/a",
		"https://example.com/#token=1?b":                             "https://example.com/",
		"https://ann:p@ss@example.com/a@b":                           "https://example.com/a@b",
		"data:text/html,secret":                                      "data:",
		"javascript:secret()":                                        "javascript:",
		"https://a.test/cart;jsessionid=1A/pay;v=2":                  "https://a.test/cart/pay",
		"https://a.test/reset/9f8c2e71b04d4a6f8e35c7d19a20b6e4/edit": "https://a.test/reset/9f8c…/edit",
		"https://a.test/s/550e8400-e29b-41d4-a716-446655440000":      "https://a.test/s/550e…",
		"https://a.test/in/eyJhbGciOiJIUzI1NiJ9.e30.ZRrHA1JJ":        "https://a.test/in/eyJh…",
		"https://a.test/verify-email/481516":                         "https://a.test/verify-email/48…",
		"https://a.test/invite/xK9mQ2":                               "https://a.test/invite/xK…",
		"file:///a/9f8c2e71b04d4a6f8e35c7d19a20b6e4;1":               "file:///a/9f8c2e71b04d4a6f8e35c7d19a20b6e4;1",
		"about:blank": "about:blank",
		"file:///a/b": "file:///a/b",
	} {
		if got := Address(url); got != want {
			t.Errorf("Address(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestAddressKeepsWords(t *testing.T) {
	for _, path := range []string{
		"orders/1234567890", "reset/password", "blog/2026/03/how-to-run-k8s-on-10gb-of-memory", "wiki/Internationalization_and_localization",
		"api/v2/getUserAccountSettings", "wiki/%E6%97%A5%E6%9C%AC%E8%AA%9E%E3%81%AE%E6%AD%B4%E5%8F%B2", "files/Annual-Report-Q3-2026.pdf", "reset/9f8c…",
	} {
		if got := Address("https://a.test/" + path); got != "https://a.test/"+path {
			t.Errorf("%s became %s", path, got)
		}
	}
}

func TestAddressShortensRandomTokens(t *testing.T) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for alphabet, length := range map[string]int{digits + "abcdef": 20, lower + upper + digits + "-_": 20, lower + upper: 20, upper + "234567": 26, lower: 24} {
		for range 1000 {
			token := make([]byte, length)
			for i := range token {
				token[i] = alphabet[random.IntN(len(alphabet))]
			}
			if got := Address("https://a.test/t/" + string(token)); !strings.HasSuffix(got, "…") {
				t.Errorf("kept %s", got)
			}
		}
	}
}

func TestTitle(t *testing.T) {
	for title, want := range map[string]string{
		"shop.test/a b?token=two words":             "shop.test/a b",
		"127.0.0.1:8000/#token=1":                   "127.0.0.1:8000/",
		"a.test/reset/9f8c2e71b04d4a6f":             "a.test/reset/9f8c…",
		"about:blank#n1":                            "about:blank",
		"Report.html?key=1":                         "Report.html",
		"data:text/html,secret":                     "data:",
		`Get "https://me:pw@a.test/b?c=1": refused`: `Get "https://a.test/b": refused`,
	} {
		if got := Title(title); got != want {
			t.Errorf("Title(%q) = %q, want %q", title, got, want)
		}
	}
	for _, title := range []string{
		"Re: lunch? See bug #12", "Node.js vs C#: which is faster?", "Is bank.test down? - Forum", "Fix main.go · Issue #12", "C#/.NET", "ASP.NET/C# jobs", "A/B tests in F#: how?",
	} {
		if got := Title(title); got != title {
			t.Errorf("%q became %q", title, got)
		}
	}
}
