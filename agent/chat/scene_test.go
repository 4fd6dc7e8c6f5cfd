package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
)

var (
	cart   = model.Tab{ID: 1, Target: "A", Title: "Cart", URL: "https://shop.example/cart?key=secret", Origin: model.Opened}
	search = model.Tab{ID: 2, Target: "B", Title: "Search", URL: "https://shop.example/search", Origin: model.Opened}
	draft  = model.Tab{ID: 3, Target: "C", Title: "Draft", URL: "https://mail.example/", Origin: model.Given}
)

// running is an update from a ready agent.
func running(chrome int, tabs ...model.Tab) api.Update {
	return api.Update{Status: model.Status{Ready: true, Chrome: model.Chrome{State: "running", PID: chrome}}, Tabs: tabs}
}

// scene is a chat's guard, with the test as the agent's watch, the relay and the server. The server
// numbers the tabs that it opens from 11.
type scene struct {
	*world
	guard    *guard
	now      latest.Value[api.Update]
	subagent string
	plain    bool
	modal    bool
	opened   int
}

func newScene(t *testing.T, tabs ...model.Tab) *scene {
	s := &scene{world: newWorld(t), opened: 10}
	api.Handle(&s.mux, func(context.Context, api.List) (api.Tabs, error) { return api.Tabs{Tabs: s.now.Get().Tabs}, nil })
	s.startAgent()
	return s.startChat("chat").sees(running(1, tabs...))
}

// startChat ends the chat that runs, if one does.
func (s *scene) startChat(id string) *scene {
	if s.guard != nil {
		s.guard.identity.release()
	}
	s.Setenv("CLAUDE_CODE_SESSION_ID", id)
	chat := s.settings()
	chat.Warn = func(error) {}
	var waits sync.WaitGroup
	s.Cleanup(waits.Wait)
	guard, err := newGuard(s.Context(), chat, &waits)
	if err != nil {
		s.Fatal(err)
	}
	s.guard = guard
	s.Cleanup(guard.identity.release)
	return s.sees(api.Update{Status: s.now.Get().Status, Tabs: s.now.Get().Tabs})
}

// sees takes the tabs that events are about, too.
func (s *scene) sees(update api.Update, lost ...model.Tab) *scene {
	s.now.Set(update)
	heard := update
	heard.Tabs = slices.Concat(update.Tabs, lost)
	s.guard.callers.hear("shop", heard, nil)
	s.guard.watcher.link.Set(link{Update: update, of: s.guard.watcher.want.Get(), tries: 1})
	return s
}

func (s *scene) happens(kind string, tab model.Tab) *scene {
	update := s.now.Get()
	update.Tabs = slices.DeleteFunc(slices.Clone(update.Tabs), func(other model.Tab) bool { return other.ID == tab.ID })
	if kind != "lost" && kind != "closed" {
		update.Tabs = append(update.Tabs, tab)
	}
	update.Events = []activity.Event{{Session: "shop", Kind: kind, Tab: tab.ID, URL: tab.URL, Why: "to print"}}
	return s.sees(update, tab)
}

func (s *scene) as(subagent string) *scene {
	s.subagent = subagent
	return s
}

func (s *scene) Start() (bool, error) { return !s.plain, nil }
func (s *scene) Stop()                {}

func (s *scene) Use(context.Context, string, any) (mcp.Result, error) {
	return s.serve(acts, order{}, false), nil
}

func (s *scene) serve(what intent, o order, needsTab bool) mcp.Result {
	at := slices.IndexFunc(s.now.Get().Tabs, func(t model.Tab) bool { return t.Target == o.Target })
	ended := report{Missing: at < 0 && o.Target != "", Modal: s.modal}
	switch {
	case ended.Missing && o.Required:
	case what == closes && at >= 0:
		s.happens("closed", s.now.Get().Tabs[at])
	case what == opens || needsTab && at < 0:
		s.opened++
		ended.Target = fmt.Sprint("T", s.opened)
		s.happens("opened", model.Tab{ID: s.opened, Target: ended.Target, Origin: model.Opened})
	case at >= 0:
		ended.Target = o.Target
	}
	ended.Open = mapTo(s.now.Get().Tabs, func(t model.Tab) string { return t.Target })
	if what == lists {
		ended.Listed = ended.Open
	}
	encoded, _ := json.Marshal(ended)
	return mcp.Result{Failed: ended.Missing && o.Required, Report: encoded}
}

// use makes a call such as "tabs action=close index=1". Its fate is "stopped", "in" and a tab, or else "made".
func (s *scene) use(words string) (fate, told string) {
	name, rest, _ := strings.Cut(words, " ")
	all := arguments{}
	for word := range strings.FieldsSeq(rest) {
		key, value, _ := strings.Cut(word, "=")
		if all[key] = json.RawMessage(value); !json.Valid(all[key]) {
			all[key] = fmt.Appendf(nil, "%q", value)
		}
	}
	call := mcp.Call{Name: name, Arrived: time.Now()}
	call.Arguments, _ = json.Marshal(all)
	if name != askPerson && name != showTab {
		call.Name = "browser_" + name
	}
	if s.subagent != "" {
		call.UseID = "use"
		if err := NoteCall(s.guard.Home, strings.NewReader(fmt.Sprintf(`{"session_id":"chat","agent_id":%q,"tool_use_id":"use"}`, s.subagent))); err != nil {
			s.Fatal(err)
		}
	}
	plan, result := s.guard.Admit(s.Context(), call, s), mcp.Result{}
	if plan.Answer != nil {
		text, err := plan.Answer(s.Context())
		if result.Failed = err != nil; result.Failed {
			text = err.Error()
		}
		told = text
	} else if !s.plain {
		var sent arguments
		_ = json.Unmarshal(plan.Arguments, &sent)
		what := intentOf(call.Name, all)
		result = s.serve(what, argument[order](sent, mcp.Extended), what == acts || what == navigates)
	}
	told += plan.Remark(result)
	if _, after, found := strings.Cut(told, "is from tab "); result.Failed {
		fate = "stopped"
	} else if found {
		fate, _, _ = strings.Cut("in "+after, ".")
	}
	return cmp.Or(fate, "made"), told
}

// calls requires a call's fate, and what it is told. With no parts, it must get no notice.
func (s *scene) calls(words, want string, parts ...string) *scene {
	s.Helper()
	fate, told := s.use(words)
	if fate != want || len(parts) == 0 && strings.Contains(told, noticeHeading) {
		s.Errorf("%s: %s, want %s; told %q", words, fate, want, told)
	}
	contains(s.T, told, parts...)
	return s
}
