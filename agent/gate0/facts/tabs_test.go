package facts

import (
	"maps"
	"strings"
	"testing"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
)

func TestTabThatChangedSinceTheSurveyIsPending(t *testing.T) {
	claude, long := model.Group{Title: "Claude"}, strings.Repeat("x", 9000)
	seen := survey{
		Pages: map[int]surveyedPage{1: {"a", gate0.Loaded}, 2: {"a", gate0.Crashed}, 3: {"a/b", gate0.Loaded}, 6: {long, gate0.Loaded}},
		Strip: model.Strip{Tabs: []model.Tab{
			{ID: 1, URL: "a", Group: claude}, {ID: 2, URL: "a", Group: claude}, {ID: 3, URL: "a", Group: claude},
			{ID: 4, Group: claude}, {ID: 5, URL: "the person's"}, {ID: 6, URL: long[:8192], Group: claude},
		}},
	}
	if got, want := seen.pages(), (map[int]gate0.Page{2: gate0.Crashed, 3: gate0.Pending, 4: gate0.Pending}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
