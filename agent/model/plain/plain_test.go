package plain

import "testing"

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
		"https://example.com:8443/@ann":    "https://example.com:8443/@ann",
		"https://example.com/a?token=1#b":  "https://example.com/a",
		"https://example.com/#token=1?b":   "https://example.com/",
		"https://ann:p@ss@example.com/a@b": "https://example.com/a@b",
		"data:text/html,secret":            "data:",
		"javascript:secret()":              "javascript:",
		"about:blank":                      "about:blank",
		"file:///a/b":                      "file:///a/b",
	} {
		if got := Address(url); got != want {
			t.Errorf("Address(%q) = %q, want %q", url, got, want)
		}
	}
}

func TestTitle(t *testing.T) {
	for title, want := range map[string]string{
		"shop.test/cart?token=two words": "shop.test/cart",
		"127.0.0.1:8000/#token=1":        "127.0.0.1:8000/",
		"data:text/html,secret":          "data:",
		"Re: lunch? See bug #12":         "Re: lunch? See bug #12",
	} {
		if got := Title(title); got != want {
			t.Errorf("Title(%q) = %q, want %q", title, got, want)
		}
	}
}
