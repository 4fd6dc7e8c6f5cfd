package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"reflect"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/sites/access"
)

// Extension tells the extension of the status, and carries out what the person does in its popup.
type Extension struct {
	Board   *Board
	Profile *Profile
	Rules   *latest.Value[access.Rules]
	Mux     *api.Mux
}

// briefing is what the extension is told. See extension/src/settings.js.
type briefing struct {
	Profile     string         `json:"profile"` // if there are several
	Preferences preferences    `json:"preferences"`
	MaxTabs     int            `json:"maxTabs"`
	Sessions    []string       `json:"sessions"`
	Connected   []string       `json:"connected"`
	Working     []string       `json:"working"`
	Paused      []string       `json:"paused"`
	PrivateTabs map[string]int `json:"privateTabs"`
	Asks        []model.Ask    `json:"asks"`
	KeptOff     []string       `json:"keptOff"`
	Confirm     []string       `json:"confirm"`
	Pictures    map[int][]byte `json:"pictures"` // by ask
	Heard       []string       `json:"heard"`    // the sessions whose own rules allow sound
}

type preferences struct {
	Window string `json:"window"`
	Label  string `json:"label"`
	Sound  bool   `json:"sound"`
}

func brief(status model.Status, now settings.Reading, rules access.Rules) briefing {
	names := func(is func(model.Session) bool) []string {
		names := []string{}
		for _, session := range status.Sessions {
			if is(session) {
				names = append(names, session.Name)
			}
		}
		return names
	}
	privateTabs := map[string]int{}
	for _, session := range status.Sessions {
		privateTabs[session.Name] = session.Private
	}
	pictures := map[int][]byte{}
	for _, ask := range status.Asks {
		if ask.Write != nil {
			pictures[ask.ID] = ask.Write.Picture
		}
	}
	return briefing{
		Confirm: status.Confirm, Pictures: pictures,
		Preferences: preferences{now.Config.Strip.Window, now.Config.Strip.Label, rules.Allows(config.Sound)},
		MaxTabs:     now.Config.Sessions.MaxTabs,
		Sessions:    names(func(model.Session) bool { return true }),
		Connected:   names(func(s model.Session) bool { return s.Clients+s.Chats > 0 }),
		Working:     names(func(s model.Session) bool { return s.Working }),
		Paused:      names(func(s model.Session) bool { return s.Paused }),
		PrivateTabs: privateTabs,
		Asks:        status.Asks,
		KeptOff:     status.KeptOff,
		Heard:       names(func(s model.Session) bool { return rules.Of(s.Name).Allows(config.Sound) }),
	}
}

// Serve keeps each of the extension's workers up to date, and serves its requests.
func (e *Extension) Serve(ctx context.Context) {
	var (
		worker *browser.Tabs
		told   briefing
	)
	for range e.Board.Feed.Follow(ctx) {
		tabs := e.Profile.Browser.Snapshot.Get().Tabs
		if tabs == nil {
			continue
		}
		if tabs != worker {
			worker, told = tabs, briefing{}
			e.serveWorker(ctx, tabs)
		}
		news := brief(e.Board.Now().In(e.Profile.Name), e.Board.Settings.Current.Get(), e.Rules.Get())
		news.Profile = e.Board.Profiles.Label(e.Profile)
		if !reflect.DeepEqual(news, told) {
			if err := tabs.Do(ctx, nil, "configure", news); err != nil {
				slog.Info("the extension has missed an update", "because", err)
				continue
			}
			told = news
		}
	}
}

// The requests that only the extension makes.
type (
	// guardKeyboard says that it is about to make a window.
	guardKeyboard struct{ api.Returns[api.Nothing] }
	// awaitFence comes before a new tab of a session's may load.
	awaitFence struct {
		api.Returns[api.Nothing]
		Session string
		Tab     int
	}
	// question says that Chrome has one for the person, in a session's tab.
	question struct {
		api.Returns[api.Nothing]
		Tab      int
		Question string
	}
)

// popupVerbs are the other requests that it may make.
var popupVerbs = []api.Request{api.Pause{}, api.Resume{}, api.Done{}, api.Show{}, api.OpenDashboard{}, api.KeepOff{}, api.Confirm{}}

// serveWorker carries out one worker's requests until it goes. See extension/src/requests.js.
func (e *Extension) serveWorker(ctx context.Context, worker *browser.Tabs) {
	var own api.Mux
	api.Perform(&own, func(ctx context.Context, _ guardKeyboard) error {
		guardAgainst(ctx, e.Profile.Browser.Snapshot.Get().Chrome.PID)
		return nil
	})
	api.Perform(&own, func(ctx context.Context, r awaitFence) error {
		return e.Profile.Gateway.AwaitFence(ctx, r.Session, r.Tab)
	})
	api.Perform(&own, func(_ context.Context, r question) error {
		if !e.Profile.Gateway.QuestionIn(r.Tab, r.Question) {
			return errors.New("that question is the person's to answer")
		}
		return nil
	})
	worker.Listen("request", func(told json.RawMessage) {
		var request struct {
			ID     int
			Action api.Message
		}
		_ = json.Unmarshal(told, &request) // The mux refuses an empty one.
		go func() {
			failure := ""
			if err := e.serveRequest(ctx, &own, request.Action); err != nil {
				failure = err.Error()
			}
			_ = worker.Do(ctx, nil, "answer", request.ID, failure) // A worker that has gone needs none.
		}()
	})
}

func (e *Extension) serveRequest(ctx context.Context, mux *api.Mux, request api.Message) error {
	header, _ := api.HeaderOf(request) // The mux says what is wrong with it.
	if header.Is(popupVerbs...) {
		mux = e.Mux
	}
	answer, err := mux.Call(ctx, request)
	var notes api.Notes
	if header.Is(api.KeepOff{}, api.Confirm{}) && json.Unmarshal(answer, &notes) == nil && len(notes.Done) > 0 {
		return errors.New(notes.Done[0]) // It could not be saved.
	}
	return err
}

// guardAgainst gives the keyboard back if Chrome takes it in the next moment.
func guardAgainst(ctx context.Context, chromePID int) {
	ctx, cancel := context.WithCancel(ctx)
	time.AfterFunc(2*time.Second, cancel)
	desktop.Shared().Guard(ctx, chromePID).Expect()
}
