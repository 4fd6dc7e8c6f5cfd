package access

import (
	"tabwarden/agent/home/config"
	"testing"
)

func TestWhichWritesWait(t *testing.T) {
	edit := Write{"POST", "https://crm.example/customer/12/change/?next=1", "Save"}
	book := SiteRules{
		Sections:  []config.Section{{Confirm: []string{"crm.example"}, Reads: []string{"crm.example/search"}}, {Sessions: "shop", Confirm: []string{"shop.example"}}},
		Confirmed: []string{"wiki.example"}, KnownReads: []string{"crm.example/"},
		WriteYeses: []config.Yes{{Session: "trusted", Site: "crm.example", Writes: edit.Kind()}},
	}.Book()
	for _, c := range []struct {
		session string
		write   Write
		waits   bool
	}{
		{"one", edit, true},
		{"one", Write{Method: "GET", URL: edit.URL}, false},
		{"one", Write{Method: "DELETE", URL: "https://api.crm.example./1"}, true},
		{"one", Write{Method: Socket, URL: "wss://crm.example/live"}, true},
		{"one", Write{Method: "POST", URL: "https://wiki.example/edit"}, true},
		{"one", Write{Method: "POST", URL: "https://shop.example/buy"}, false},
		{"shop", Write{Method: "POST", URL: "https://shop.example/buy"}, true},
		{"one", Write{Method: "POST", URL: "https://crm.example/search?q=1"}, false},
		{"one", Write{Method: "POST", URL: "https://www.crm.example/search/people"}, false},
		{"one", Write{Method: "DELETE", URL: "https://crm.example/search"}, true},
		{"one", Write{Method: "POST", URL: "https://crm.example/search-and-destroy"}, true},
		{"one", Write{Method: "POST", URL: "https://crm.example/search/../delete"}, true},
		{"one", Write{Method: "POST", URL: "https://crm.example/"}, false},
		{"trusted", Write{"POST", "https://crm.example/customer/7/change/", "Save"}, false},
		{"trusted", Write{"POST", "https://crm.example/customer/7/change/", "Delete"}, true},
		{"trusted", Write{"POST", "https://crm.example/customer/7/delete/", "Save"}, true},
	} {
		if got := book.Of(c.session).Waits(c.write); got != c.waits {
			t.Errorf("%s, %+v: waits is %v", c.session, c.write, got)
		}
	}
	if book.Of("one").Page(edit.URL).Access != Open {
		t.Error("the site cannot be read")
	}
}
