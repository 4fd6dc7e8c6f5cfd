package targets

import (
	"slices"
	"strings"
	"testing"
)

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		filter Filter
		want   string
	}{
		{Filter(nil).Without("page"), "iframe"},
		{Only("tab", "page"), "tab page"},
		{nil, "page iframe"},
		{Filter{}, ""},
		{Filter{{}}, "browser tab page iframe"},
		{Filter{{Type: "tab"}}, "tab"},
		{Filter{{"page", true}, {}}, "browser tab iframe"},
		{Filter{{Exclude: true}, {Type: "page"}}, ""},
	} {
		kinds := slices.DeleteFunc([]string{"browser", "tab", "page", "iframe"}, func(kind string) bool { return !c.filter.Matches(kind) })
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%v matches %q, want %q", c.filter, got, c.want)
		}
	}
}
