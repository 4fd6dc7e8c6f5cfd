package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/browser"
	"tabwarden/agent/desk/desktop"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/sites/access"
)

func (a *agent) stripActions() actions {
	return actions{api.OwnWindow: withNoResult(func(_ context.Context, action api.Action) error {
		defer a.settings.Reload()
		return a.Home.SetOwnWindow(action.On)
	})}
}

// briefing is what the extension is told. See extension/src/settings.js.
type briefing struct {
	Preferences preferences    `json:"preferences"`
	MaxTabs     int            `json:"maxTabs"`
	Sessions    []string       `json:"sessions"`
	Connected   []string       `json:"connected"`
	Working     []string       `json:"working"`
	Paused      []string       `json:"paused"`
	PrivateTabs map[string]int `json:"privateTabs"`
	Asks        []model.Ask    `json:"asks"`
	KeptOff     []string       `json:"keptOff"`
	Heard       []string       `json:"heard"` // the sessions whose own rules allow sound
}

type preferences struct {
	Window string `json:"window"`
	Label  string `json:"label"`
	Sound  bool   `json:"sound"`
}

func brief(status model.Status, now settings.Reading) briefing {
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
	rules := access.From(now)
	return briefing{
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

// informExtension keeps each of the extension's workers up to date, and serves its requests.
func (a *agent) informExtension(ctx context.Context) {
	var (
		worker  *browser.Tabs
		told    briefing
		serving sync.WaitGroup
	)
	defer serving.Wait()
	for status := range a.follow(ctx) {
		tabs := a.supervisor.Snapshot.Get().Tabs
		if tabs == nil {
			continue
		}
		if tabs != worker {
			worker, told = tabs, briefing{}
			serving.Go(func() { a.serveExtension(ctx, tabs) })
		}
		if news := brief(status, a.settings.Current.Get()); !reflect.DeepEqual(news, told) {
			if err := tabs.Do(ctx, nil, "configure", news); err != nil {
				slog.Info("the extension has missed an update", "because", err)
				continue
			}
			told = news
		}
	}
}

// The verbs that only the extension has.
const (
	guardKeyboard api.Verb = "guard-keyboard" // it is about to make a window
	awaitFence    api.Verb = "await-fence"    // before a new tab of a session's may load
	question      api.Verb = "question"       // Chrome has one for the person, in a session's tab
)

// extensionRequest is what the extension asks for.
type extensionRequest struct {
	api.Action
	Question string `json:"question"`
}

// serveExtension carries out one worker's requests until it goes. See extension/src/requests.js.
func (a *agent) serveExtension(ctx context.Context, worker *browser.Tabs) {
	for failure := ""; ; {
		var request extensionRequest
		if worker.Do(ctx, &request, "nextRequest", failure) != nil {
			return
		}
		failure = ""
		if err := a.serveRequest(ctx, request); err != nil {
			failure = err.Error()
		}
	}
}

func (a *agent) serveRequest(ctx context.Context, request extensionRequest) error {
	switch request.Verb {
	case guardKeyboard:
		guardAgainst(ctx, a.supervisor.Snapshot.Get().Chrome.PID)
		return nil
	case awaitFence:
		return a.gateway.AwaitFence(ctx, request.Session, request.Tab)
	case question:
		if !a.gateway.QuestionIn(request.Tab, request.Question, request.URL) {
			return errors.New("that question is the person's to answer")
		}
		return nil
	}
	if !slices.Contains([]api.Verb{api.Pause, api.Resume, api.Done, api.Show, api.OpenDashboard, api.KeepOff}, request.Verb) {
		return fmt.Errorf("the extension may not %q", request.Verb)
	}
	result, err := a.Do(ctx, request.Action)
	if err == nil && request.Verb == api.KeepOff && len(result.Done) > 0 {
		return errors.New(result.Done[0]) // It could not be saved.
	}
	return err
}

// guardAgainst gives the keyboard back if Chrome takes it in the next moment.
func guardAgainst(ctx context.Context, chromePID int) {
	ctx, cancel := context.WithCancel(ctx)
	time.AfterFunc(2*time.Second, cancel)
	desktop.Shared().Guard(ctx, chromePID).Expect()
}
