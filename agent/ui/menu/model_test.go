package menu

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/assets"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// busy is a working agent with two sessions.
func busy(now time.Time) model.Status {
	return model.Status{
		Ready:     true,
		Chrome:    model.Chrome{State: "running", Since: now.Add(-125 * time.Minute), KeepRunning: true},
		Extension: model.Extension{State: "ok"},
		Tabs:      model.TabCounts{Owned: 7, Yours: 12},
		Sessions:  []model.Session{{Name: "research", Tabs: 6, Clients: 1}, {Name: "shop", Tabs: 1}},
		Gate0:     model.Gate0{Last: &model.LastVerdict{Pass: true, Time: now, Current: true}, Passes: 41, Failures: 2},
	}
}

// lines lists the visible rows, each with what a click on it does.
func lines(m menu) (all []string) {
	for _, b := range m.blocks {
		for _, e := range b.entries {
			for _, r := range e.rows {
				if r.label != "" {
					all = append(all, r.label+effect(r.action))
				}
			}
		}
	}
	return all
}

func effect(action api.Request) string {
	var a struct {
		Verb, Session, Problem, Site string
		Ask                          int
		No, On                       bool
	}
	if action != nil {
		_ = json.Unmarshal(api.Encode(action), &a)
	}
	text := a.Verb + " " + a.Session + a.Problem
	if a.Ask != 0 {
		text = strings.TrimSpace(text) + " " + fmt.Sprint(a.Ask)
	}
	if a.Site != "" {
		text += " " + a.Site
	}
	if a.No {
		text += " no"
	}
	if a.On {
		text += "on"
	}
	if text = strings.TrimSpace(text); text != "" {
		return " → " + text
	}
	return ""
}

func TestWholeMenu(t *testing.T) {
	m := menuFor(busy(noon), noon)
	want := []string{
		"Ready",
		"Chrome: running for 2 h 5 min",
		"Extension: ok",
		"Open my everyday Chrome → open-everyday",
		"7 agent tabs · 12 yours · Open the dashboard → open-dashboard",
		"research · 6 tabs · connected",
		"Show → show research", "Pause → pause research",
		"Take back its tabs → release research", "Close its tabs → close research",
		"shop · 1 tab · no client",
		"Show → show shop", "Pause → pause shop",
		"Take back its tabs → release shop", "Close its tabs → close shop",
		"Pause all → pause",
		"Sessions in their own window → own-window on",
		"Gate 0: passed just now",
		"Today: 41 passed · 2 failed",
		"Run Gate 0 now → run-gate0",
		"Repair all → repair",
		"Restart Chrome → restart-chrome",
		"Keep Chrome running → keep-running",
		"Copy MCP setup → copy-setup",
		"Open logs → open-logs",
		"Quit (Chrome keeps running) → quit",
	}
	if diff := cmp.Diff(want, lines(m)); diff != "" {
		t.Error(diff)
	}
	if m.title != "7" || m.icon != assets.Fine {
		t.Errorf("title %q, fine icon %v", m.title, m.icon == assets.Fine)
	}
}

func TestStates(t *testing.T) {
	type status = model.Status
	ask := model.Ask{ID: 4, Session: "shop", Message: "Solve\nthe CAPTCHA"}
	off := health.Problem{Code: "off", Message: "It is off.", Fix: "Run repair.", Repair: "Switch it on"}
	for name, c := range map[string]struct {
		change func(*status)
		icon   *assets.TrayIcon
		want   []string // consecutive rows
	}{
		"nothing known": {func(s *status) { *s = status{} }, assets.Fine,
			[]string{"Not ready", "Chrome: unknown", "Extension: unknown"}},
		"ask": {func(s *status) { s.Asks = []model.Ask{ask} }, assets.Attention,
			[]string{"1 request for you", "shop asks: Solve the CAPTCHA → show shop 4", "    Mark as done → done 4"}},
		"ask for a site": {func(s *status) { s.Asks = []model.Ask{{ID: 5, Session: "shop", Site: "mail.example"}} }, assets.Attention,
			[]string{"shop asks to use mail.example → show shop 5", "    Allow for this session → done 5", "    No → done 5 no"}},
		"choices about sites": {func(s *status) {
			s.Grants, s.KeptOff = []model.Grant{{Session: "shop", Site: "mail.example"}}, []string{"bank.example"}
		}, assets.Fine, []string{
			"Sites: 1 allowed · 1 kept off", "Withdraw mail.example from shop → withdraw shop mail.example",
			"Stop keeping agents off bank.example → keep-off  bank.example",
		}},
		"an ask outranks a pause": {func(s *status) { s.Asks, s.Paused = []model.Ask{ask}, true }, assets.Attention,
			[]string{"1 request for you"}},
		"repair": {func(s *status) { s.Problems = []health.Problem{off} }, assets.Attention,
			[]string{"1 problem", "It is off.", "    Switch it on → repair off"}},
		"advice": {func(s *status) {
			s.Problems = []health.Problem{{Code: "old", Message: "It is old.", Fix: "Update it."}}
		}, assets.Attention,
			[]string{"It is old.", "    Update it."}},
		"many problems": {func(s *status) { s.Problems = slices.Repeat([]health.Problem{off}, 20) }, assets.Attention,
			[]string{"and 17 more: see `tabwarden doctor`"}},
		"many asks": {func(s *status) { s.Asks = slices.Repeat([]model.Ask{ask}, 4) }, assets.Attention,
			[]string{"and 1 more: see `tabwarden status`"}},
		"one paused": {func(s *status) { s.Sessions[1] = model.Session{Name: "shop", Paused: true} }, assets.Paused,
			[]string{"shop · 0 tabs · no client · paused", "Show", "Resume → resume shop", "Take back its tabs", "Close its tabs",
				"Pause all → pause", "Resume all → resume"}},
		"all paused": {func(s *status) { s.Paused = true }, assets.Paused,
			[]string{"Resume", "Take back its tabs → release shop", "Close its tabs → close shop", "Resume all → resume"}},
		"signing in": {func(s *status) { s.Chrome.State = "signin" }, assets.Fine,
			[]string{"Finish signing in → sign-in", "Chrome: open for signing in"}},
		"frozen": {func(s *status) { s.Chrome.State, s.Extension.State = "not_answering", "wrong_path" }, assets.Fine,
			[]string{"Chrome: not answering", "Extension: wrong path"}},
		"own window": {func(s *status) { s.OwnWindow = true }, assets.Fine,
			[]string{"Sessions in their own window → own-window"}},
		"a chat that has not browsed": {func(s *status) { s.Sessions[1] = model.Session{Name: "shop", Chats: 1} }, assets.Fine,
			[]string{"shop · 0 tabs · connected"}},
		"private tabs": {func(s *status) { s.Sessions[0].Private, s.Sessions[1].Private = 2, 1 }, assets.Fine,
			[]string{"7 agent tabs · 3 private · 12 yours · Open the dashboard → open-dashboard", "research · 6 tabs · 2 private · connected"}},
		"a long name": {func(s *status) { s.Sessions[1].Name = "shop-frontend-with-the-new-checkout-2" }, assets.Fine,
			[]string{"shop-frontend-…ew-checkout-2 · 1 tab · no client"}},
		"a short streak": {func(s *status) { s.Gate0.Streak = 2 }, assets.Fine, []string{"Ready"}},
		"a failing streak": {func(s *status) { s.Gate0.Streak, s.Gate0.Failing, s.Paused = 12, true, true }, assets.Attention,
			[]string{"Gate 0 has failed 12 times in a row"}},
		"not kept running": {func(s *status) { s.Chrome.KeepRunning = false }, assets.Fine,
			[]string{"Keep Chrome running → keep-running on"}},
		"a failed job": {func(s *status) {
			s.Gate0.Last.JobFailed, s.Gate0.Last.Time, s.Gate0.Failing = true, noon.Add(-5*time.Minute), true
			s.Gate0.Incidents = []model.Incident{{Session: "poster", Kind: "job_failed"}}
		}, assets.Attention, []string{"poster: job failed"}},
		"an old failed job": {func(s *status) {
			s.Gate0.Last = &model.LastVerdict{Pass: true, JobFailed: true, Time: noon.Add(-50 * time.Hour)}
		}, assets.Fine,
			[]string{"Gate 0: a job failed 2 d 2 h ago"}},
		"no verdict": {func(s *status) { s.Gate0.Last = nil }, assets.Fine,
			[]string{"Gate 0: not run yet"}},
		"failure": {func(s *status) {
			s.Gate0.Last = &model.LastVerdict{Reason: "chrome_down", Time: noon.Add(-50 * time.Hour)}
		}, assets.Fine, []string{"Gate 0: failed 2 d 2 h ago (chrome down)"}},
		"a pass that is not current": {func(s *status) { s.Gate0.Last.Current = false }, assets.Fine,
			[]string{"Gate 0: out of date (last pass under a minute ago)"}},
		"a pass while not ready": {func(s *status) { s.Ready = false }, assets.Fine,
			[]string{"Gate 0: out of date (last pass under a minute ago)"}},
		"a pass in an old snapshot": {func(s *status) { s.Gate0.Last.Time = noon.Add(-time.Minute) }, assets.Fine,
			[]string{"Gate 0: out of date (last pass 1 min ago)"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := busy(noon)
			c.change(&s)
			m := menuFor(s, noon)
			got, want := "\n"+strings.Join(lines(m), "\n")+"\n", "\n"+strings.Join(c.want, "\n")+"\n"
			if !strings.Contains(got, want) {
				t.Errorf("want:%s\nin:%s", want, got)
			}
			if m.icon != c.icon {
				t.Error("wrong icon")
			}
		})
	}
}

func TestAFullMenuKeepsTheActiveSessions(t *testing.T) {
	var status model.Status
	for i := range 60 {
		status.Sessions = append(status.Sessions, model.Session{Name: fmt.Sprint("s", i), Tabs: 1})
	}
	status.Sessions[58].Clients, status.Sessions[59].Paused = 1, true
	got := lines(menuFor(status, noon))
	for line, want := range map[string]bool{
		"Show → show s58": true, "Show → show s59": true, "Show → show s22": true, "Show → show s23": false,
		"50 more sessions": true, "and 35 more: see `tabwarden status`": true,
	} {
		if slices.Contains(got, line) != want {
			t.Errorf("%q shown: want %v in %q", line, want, got)
		}
	}
}

func TestAConnectedSessionOutranksPausedOnes(t *testing.T) {
	got := mostActive([]model.Session{{Name: "a", Paused: true}, {Name: "b", Paused: true}, {Name: "c", Chats: 1}}, 2)
	if len(got) != 2 || got[0].Name != "a" || got[1].Name != "c" {
		t.Errorf("got %+v", got)
	}
}

func TestTheTitleNamesWhoAsks(t *testing.T) {
	status := busy(noon)
	status.Sessions[0].Private = 2
	for _, want := range []string{"9", "shop-fro…ckout-2 needs you", "2 requests for you"} {
		if got := menuFor(status, noon).title; got != want {
			t.Errorf("with %d asks the title is %q, want %q", len(status.Asks), got, want)
		}
		status.Asks = append(status.Asks, model.Ask{Session: "shop-frontend-checkout-2"})
	}
}

func TestTheMenuFitsASmallScreenAndKeepsSessionsInOrder(t *testing.T) {
	long := strings.Repeat("many words ", 40)
	rapid.Check(t, func(t *rapid.T) {
		status := model.Status{
			Chrome:   model.Chrome{State: rapid.SampledFrom([]string{"running", "signin"}).Draw(t, "state")},
			Asks:     slices.Repeat([]model.Ask{{Message: long}}, rapid.IntRange(0, 5).Draw(t, "asks")),
			Problems: slices.Repeat([]health.Problem{{Message: long, Fix: long}}, rapid.IntRange(0, 5).Draw(t, "problems")),
			KeptOff:  slices.Repeat([]string{"bank.example"}, rapid.IntRange(0, 20).Draw(t, "kept off")),
		}
		for i := range rapid.IntRange(0, len(status.Asks)).Draw(t, "asks for sites") {
			status.Asks[i].Session, status.Asks[i].Site = long, long
		}
		for i := range rapid.IntRange(0, 99).Draw(t, "sessions") {
			status.Sessions = append(status.Sessions, model.Session{Name: fmt.Sprintf("s%02d", i), Tabs: 1, Paused: i%7 == 3})
		}
		m := menuFor(status, noon)
		shown := slices.DeleteFunc(lines(m), func(line string) bool { return !strings.HasPrefix(line, "Show") })
		if rows := height(m.blocks); rows > 28 || !slices.IsSorted(shown) || len(shown) < min(len(status.Sessions), 15) {
			t.Fatalf("%d rows, with %q", rows, shown)
		}
	})
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		" \n ":                nil,
		"ab cd":               {"ab cd"},
		"ab cd ef":            {"ab cd", "ef"},
		"日本語日本語日本":            {"日本語日本", "語日本"},
		"one two three four":  {"one", "two …"},
		"a\x00b\u202e\xff\tc": {"a b \ufffd", "c"},
	} {
		if got := wrap(text, 5, 2); !slices.Equal(got, want) {
			t.Errorf("wrap(%q) = %q, want %q", text, got, want)
		}
	}
}

// The tray builds its items once, from the empty status, and AppKit cannot take invalid UTF-8.
func TestAnyStatusFitsTheItems(t *testing.T) {
	empty := menuFor(model.Status{}, noon)
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.StringN(0, 400, -1).Draw(t, "text")
		n := rapid.IntRange(0, 60).Draw(t, "n")
		m := menuFor(model.Status{
			Chrome:   model.Chrome{State: text},
			Sessions: slices.Repeat([]model.Session{{Name: text}}, n),
			Asks:     slices.Repeat([]model.Ask{{Session: text, Message: text}, {Session: text, Site: text}}, n),
			Grants:   slices.Repeat([]model.Grant{{Session: text, Site: text}}, n),
			KeptOff:  slices.Repeat([]string{text}, n),
			Problems: slices.Repeat([]health.Problem{{Message: text, Fix: text}}, n),
			Gate0:    model.Gate0{Last: &model.LastVerdict{Reason: text, Time: noon}},
		}, noon)
		for i, b := range m.blocks {
			shape := empty.blocks[i]
			for _, e := range b.entries {
				if len(b.entries) > shape.room || len(e.rows) > shape.height {
					t.Fatalf("block %d overflows: %+v", i, b)
				}
				for _, r := range e.rows {
					if !utf8.ValidString(r.label) || strings.ContainsFunc(r.label, unicode.IsControl) || utf8.RuneCountInString(r.label) > 70 {
						t.Fatalf("unfit label %q", r.label)
					}
				}
			}
		}
	})
}

func TestLongNamesNeverLookAlike(t *testing.T) {
	status := model.Status{Sessions: []model.Session{
		{Name: "customer-portal-frontend-accounts-nightly-regression-suite"},
		{Name: "customer-portal-frontend-checkout-nightly-regression-suite"},
	}}
	rows := slices.DeleteFunc(lines(menuFor(status, time.Now())), func(line string) bool { return !strings.HasPrefix(line, "customer") })
	if len(rows) != 2 || rows[0] == rows[1] {
		t.Errorf("the sessions are %q", rows)
	}
}
