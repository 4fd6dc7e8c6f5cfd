package agent

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// withProfiles is an agent that has the profiles work and spare, and no Chrome to start.
func withProfiles(t *testing.T, settings string) *agent {
	home := config.Home(t.TempDir())
	if err := os.WriteFile(home.Path(config.ConfigFile), []byte("[chrome]\npath = '/nowhere'\ndebug_port = 9333\n"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	life, end := context.WithTimeout(context.Background(), scripted.Patience)
	t.Cleanup(end)
	a := newAgent(life, Options{Home: home}, false)
	t.Cleanup(a.closeActivity)
	t.Cleanup(a.startProfiles())
	for _, name := range []string{"work", "spare"} {
		if err := api.Send(life, &a.mux, api.AddProfile{Name: name}); err != nil {
			t.Fatal(err)
		}
	}
	scripted.Eventually(t, "each to be checked", func() bool {
		return !slices.ContainsFunc(a.profiles.All(), func(p *server.Profile) bool { return p.Browser.Snapshot.Get().Chrome.State == "" })
	})
	return a
}

func (a *agent) putTab(profile, session string, id int) {
	strip := model.Strip{Tabs: []model.Tab{{ID: id, Group: model.Group{Title: model.Title(session), Color: "yellow"}}}}
	a.wired[profile].Strip.Set(strip)
	a.wired[profile].Browser.Snapshot.Update(func(now *browser.Snapshot) { now.Strip = strip })
}

func TestASessionGetsTheProfileThatWasNamedOrNone(t *testing.T) {
	a := withProfiles(t, "[session.'job*']\nprofile = 'work'\n[session.job-home]\nprofile = 'default'\n[session.lost]\nprofile = 'worq'")
	a.putTab("spare", "shop", 7)
	for pass, want := range map[gateway.Pass]string{
		{Session: "chat"}:                    "default",
		{Session: "chat", Profile: "work"}:   "work",
		{Session: "job-1"}:                   "work",
		{Session: "job-home"}:                "default",
		{Session: "shop", Profile: "spare"}:  "spare",
		{Session: "shop", Private: true}:     "spare",
		{Session: "shop"}:                    `has tabs or clients in profile "spare"`,
		{Session: "shop", Profile: "work"}:   `has tabs or clients in profile "spare"`,
		{Session: "job-1", Profile: "spare"}: `config.toml puts session "job-1" in profile "work"`,
		{Session: "chat", Profile: "worq"}:   "only default, spare, work",
		{Session: "lost"}:                    "only default, spare, work",
	} {
		got, err := a.profiles.Admit(t.Context(), pass)
		if p := a.wired[want]; p != nil && got != p.Gateway || p == nil && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v: want %s, got the error %v", pass, want, err)
		}
	}
	if !slices.ContainsFunc(a.board.Now().Problems, func(p health.Problem) bool { return strings.Contains(p.Message, "[session.lost]") }) {
		t.Errorf("the mistyped name is no problem: %v", a.board.Now().Problems)
	}
}

func TestARequestReachesTheChromeOfItsTab(t *testing.T) {
	a := withProfiles(t, "")
	a.putTab("default", "home", 7)
	a.putTab("work", "job", 7)
	a.putTab("spare", "shop", 8)
	for header, want := range map[api.Header]string{
		{Verb: "close", Tab: 8}:                      "spare",
		{Verb: "close", Tab: 7, Session: "job"}:      "work",
		{Verb: "close", Tab: 7, Profile: "default"}:  "default",
		{Verb: "close", Session: "job"}:              "work",
		{Verb: "close", Tab: 7}:                      "name one with --profile",
		{Verb: "claim", Tab: 8, Session: "new"}:      "spare",
		{Verb: "claim", Tab: 8, Session: "job"}:      "lives in one at a time",
		{Verb: "join", Session: "job", Follow: true}: "work",
		{Verb: "open", Session: "job"}:               "lives in one at a time",
		{Verb: "restart-chrome"}:                     "default",
	} {
		got, err := a.mux.Route(t.Context(), header)
		if p := a.wired[want]; p != nil && got != &p.Mux || p == nil && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%+v: want %s, got the error %v", header, want, err)
		}
	}
}

func TestEachProfileHasItsOwnChromeSwitchesAndProblems(t *testing.T) {
	a := withProfiles(t, "")
	a.putTab("work", "job", 7)
	if _, err := api.Do(t.Context(), api.In(&a.mux, "work"), api.Join{}); err != nil {
		t.Fatal(err)
	}
	status := a.board.Now()
	ofChrome := func(s model.Status) (profiles []string) {
		for _, problem := range s.Problems {
			if problem.Code == health.ChromeNotFound.Code {
				profiles = append(profiles, problem.Profile)
			}
		}
		return profiles
	}
	work, spare := status.In("work"), status.In("spare")
	if !slices.Equal(ofChrome(status), []string{"default", "work"}) || !slices.Equal(ofChrome(work), []string{"work"}) || ofChrome(spare) != nil {
		t.Errorf("the problems: %+v", status.Problems)
	}
	if !spare.Chrome.Is(model.ChromeClosed) || len(spare.Sessions) != 0 || len(work.Sessions) != 1 || work.Sessions[0].Profile != "work" {
		t.Errorf("work is %+v, and spare is %+v", work, spare)
	}

	if _, err := api.Do(t.Context(), api.In(&a.mux, "work"), api.KeepRunning{}); err != nil {
		t.Fatal(err)
	}
	for name, p := range a.wired {
		now := p.Browser.Settings.Current.Get()
		named, shut := name != "default", strings.Contains(strings.Join(now.Config.Chrome.Args, " "), "localhost:9333 ~NOTFOUND")
		if now.State.Stopped != (name == "work") || (now.Config.Chrome.DebugPort == 0) != named || shut != named {
			t.Errorf("%s has %+v and %+v", name, now.State, now.Config.Chrome)
		}
	}
}
