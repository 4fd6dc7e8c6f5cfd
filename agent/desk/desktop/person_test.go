package desktop

import (
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/model"
)

func TestPerson(t *testing.T) {
	type step = any // a time that passes, or one of these
	const own, sessions, app, gone, key, click, expect = "own", "session's", "app", "gone", "key", "click", "expect"
	tabs := map[string]model.Tab{
		own:      {ID: 1, Active: true, Watched: true},
		sessions: {ID: 2, Active: true, Watched: true, Group: model.Group{Title: "Claude", Color: "yellow"}},
		app:      {ID: 2, Active: true, Group: model.Group{Title: "Claude", Color: "yellow"}},
	}
	for name, c := range map[string]struct {
		steps          []step
		typed, visited bool
	}{
		"they pause in their own tab":    {[]step{own, key, 29 * time.Second}, true, false},
		"they pause in another app":      {[]step{app, key, 29 * time.Second}, true, false},
		"they have stopped":              {[]step{own, key, 30 * time.Second}, false, false},
		"they only click":                {[]step{own, click}, false, false},
		"they type in a session's tab":   {[]step{own, sessions, key, own}, false, true},
		"they go on to a session's tab":  {[]step{own, key, sessions, time.Second}, false, true},
		"a popup interrupts them":        {[]step{own, key, sessions, 50 * ms, own}, true, false},
		"they come back to their own":    {[]step{own, key, sessions, key, own}, true, true},
		"a gate shows a tab":             {[]step{own, expect, sessions, time.Hour, own}, false, false},
		"they click in a gate's tab":     {[]step{own, expect, sessions, click, own}, false, true},
		"they later choose a gate's tab": {[]step{own, expect, sessions, own, sessions, time.Second}, false, true},
		"Chrome restores a tab in front": {[]step{gone, sessions, time.Hour, own}, false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var (
				f       fake
				strip   model.Strip
				visited bool
			)
			p := Person{Desktop: func() *Desktop { return &Desktop{&f} }, Visited: func(tab int) { visited = tab == 2 }}
			for _, s := range c.steps {
				time.Sleep(ms)
				switch s {
				case key:
					f.lastKey = time.Now()
				case click:
					f.lastClick = time.Now()
				case expect:
					p.Expect(2)
				case gone:
					p.See(model.Strip{})
				case own, sessions, app:
					strip.Tabs = []model.Tab{tabs[s.(string)]}
					p.See(strip)
				default:
					time.Sleep(s.(time.Duration))
				}
			}
			p.See(strip)
			if typed := p.TypedWithin(30 * time.Second); typed != c.typed || visited != c.visited {
				t.Errorf("%s: typed %v, visited %v", name, typed, visited)
			}
		})
	}
}
