package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadsAreReadAsTypedAndAPathElsewhereIsNoted(t *testing.T) {
	c, err := parse([]byte(`[sites]
confirm = "https://crm.example/"
deny = ["crm.example/admin/", "file:///etc"]
reads = ["crm.example/search", " https://www.CRM.example:8443/api/Query/?q=1", "crm.example/list/*", "crm.example/sök"]`))
	want := []Section{{
		Deny: []string{"crm.example", "file://"}, Confirm: []string{"crm.example"},
		Reads: []string{"crm.example/search", "crm.example/api/Query", "crm.example/list", "crm.example/s%C3%B6k"},
	}}
	if diff := cmp.Diff(want, c.Sites); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if len(c.Notes) != 1 || !strings.Contains(c.Notes[0], `"crm.example/admin/" is for the whole of crm.example`) {
		t.Errorf("got %q", c.Notes)
	}
	for _, typed := range []string{"crm.example", "crm.example/", "/search", "crm.example/*/search"} {
		if _, err := parse([]byte("[sites]\nreads = ['" + typed + "']")); err == nil || !strings.Contains(err.Error(), "needs a site and a path") {
			t.Errorf("%s: got %v", typed, err)
		}
	}
}
