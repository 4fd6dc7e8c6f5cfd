package web

import (
	"strings"
	"testing"
)

func TestASiteIsReadAsPeopleTypeOrPasteIt(t *testing.T) {
	for want, forms := range map[string][]string{
		"bank.example": {
			"bank.example", "BANK.Example", " bank.example\t", "\u200bbank.example\u00a0", "bank.example.", "bank.example:8443", "bank.example/",
			"bank.example/login?next=a,b#top", "https://bank.example", "HTTP://www.bank.example.:80/", "wss://bank.example/live",
			"*.bank.example", ".bank.example", "[*.]bank.example", "https://[*.]bank.example:443", "*://*.bank.example:*/*", `https://bank.example\login`,
			"ｂａｎｋ。ｅｘａｍｐｌｅ", "https://bank.example/@someone", "b%61nk.example",
		},
		"login.bank.example":    {"login.bank.example", "www.login.bank.example"},
		"xn--bcher-kva.example": {"bücher.example", "BÜCHER.example", "bu\u0308cher.example", "xn--bcher-kva.example", "https://b%C3%BCcher.example/"},
		"xn--fa-hia.de":         {"faß.de"},
		"www.gov.uk":            {"https://www.gov.uk/"},
		"gov":                   {"*.gov", ".gov"},
		"intranet":              {"http://intranet", "http://intranet:8080/"},
		"localhost":             {"localhost", "localhost:3000", "http://localhost:3000/app"},
		"192.168.1.1":           {"192.168.1.1", "192.168.1.1:8080", "http://192.168.1.1/24", "192.168.1.1/admin", "[::ffff:192.168.1.1]"},
		"[::1]":                 {"::1", "[::1]", "http://[0:0::1]:3000/"},
		Files:                   {"file://", "FILE:", "file:///home/ann/notes.txt"},
	} {
		for _, typed := range forms {
			if got, err := ReadSite(typed); got != want || err != nil || !IsSite(got) {
				t.Errorf("ReadSite(%q) = %q, %v; want %q", typed, got, err, want)
			}
		}
	}
}

func TestAnAmbiguousSiteGetsAMessage(t *testing.T) {
	for want, forms := range map[string][]string{
		"is empty":               {"", " "},
		"part of a name":         {"bank", "com", "bank:8080", "bank/login"},
		"more than one site":     {"a.example b.example", "a.example,b.example", "a.example;b.example", "https://a.example/,https://b.example/", "My Bank"},
		"every site":             {"*", "*://*/*"},
		"a * within the name":    {"*bank.example", "bank.*", "login.*.example"},
		"has an @":               {"ann@mail.example", "https://bank.example@other.example/"},
		"looks like a path":      {"/home/ann"},
		"not a web address":      {"chrome://settings", "htps://bank.example"},
		"range of addresses":     {"192.168.1.0/24"},
		"write all four":         {"192.168.1", "010.0.0.1", "2130706433"},
		"not the name of a site": {"about:blank", "bank..example", "bank.example:port", "https://", "!bank.example", "<bank.example>", "https:bank.example", "https:/bank.example", "https//bank.example", "https://https://bank.example"},
	} {
		for _, typed := range forms {
			if got, err := ReadSite(typed); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("ReadSite(%q) = %q, %v; want an error with %q", typed, got, err, want)
			}
		}
	}
}

func TestTheSiteOfAnAddress(t *testing.T) {
	for want, addresses := range map[string][]string{
		"bank.example": {
			"https://bank.example", "https://other.example@bank.example/", `https://bank.example\@other.example/`, "https://bank.example#@other.example",
			" HTTPS://BA\tNK.example.:443", `https:\\bank.example`, "https:bank.example", "blob:https://bank.example/1", "view-source:https://bank.example/",
			"filesystem:https://bank.example/temporary/a", "wss://bank.example/",
		},
		"other.example": {"https://bank.example@other.example/", "https://other.example/bank.example", "https://other.example?https://bank.example/"},
		"127.0.0.1":     {"http://127.1/", "http://0x7f000001/", "http://[::ffff:127.0.0.1]/"},
		Files:           {"file:///etc/hosts", "view-source:FILE:/etc/hosts"},
		"":              {"", "about:blank", "data:text/html,https://bank.example", "blob:null/1", "chrome://version"},
	} {
		for _, address := range addresses {
			if got, ok := SiteOf(address); got != want || !ok {
				t.Errorf("SiteOf(%q) = %q, %v; want %q", address, got, ok, want)
			}
		}
	}
	for _, address := range []string{"bank.example", "https://", "https://bank example/"} {
		if got, ok := SiteOf(address); ok {
			t.Errorf("SiteOf(%q) = %q", address, got)
		}
	}
}

func TestTheWholeSiteOfAnAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://login.bank.co.uk/": "bank.co.uk", "https://ann.github.io/": "ann.github.io", "http://localhost:3000/": "localhost",
		"http://192.168.1.1/": "192.168.1.1", "http://[::1]/": "[::1]", "file:///a": Files, "about:blank": "",
	} {
		if got := WholeSiteOf(address); got != want {
			t.Errorf("WholeSiteOf(%q) = %q, want %q", address, got, want)
		}
	}
}
