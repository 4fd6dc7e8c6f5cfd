package chat

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
)

const (
	relinkEvery  = time.Second
	linkPatience = 2 * time.Second

	// privateChrome stands for the process of a private Chrome, which ends only with the agent's watch.
	privateChrome = -1
)

// link is what the chat knows of the agent.
type link struct {
	api.Update
	err   error // why there is no watch
	tries int   // how many watches have failed or had their snapshot
}

// news follows the agent for one chat, and is the guard of its calls: see guard.go.
type news struct {
	chat   Chat
	link   latest.Value[link]
	relink chan struct{} // asks for another try at once
	worked chan struct{} // closed once a call of the server's has had its result
	work   func()

	mu      sync.Mutex
	notices notices
	place   place
	chrome  int  // the process that the server has reached, or 0 if none yet
	cut     bool // its connection has broken, and Chrome is not yet back
	shared  bool // the session has had another client, so the tab last used may not be this chat's
}

func newNews(chat Chat) *news {
	n := &news{chat: chat, relink: make(chan struct{}, 1), worked: make(chan struct{})}
	n.work = sync.OnceFunc(func() { close(n.worked) })
	return n
}

// follow keeps a watch open until ctx ends, which also keeps the session listed.
func (n *news) follow(ctx context.Context) {
	watch := api.Watch{Chat: n.chat.Session, Downloads: outputFolder(n.chat.Server.Command)}
	for {
		for update, err := range n.chat.Agent.Watch(ctx, watch) {
			if ctx.Err() == nil {
				n.hear(ctx, update, err)
			}
		}
		select {
		case <-n.relink:
		case <-time.After(relinkEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (n *news) awaitFirst(ctx context.Context) { n.awaitTry(ctx, 0) }

func (n *news) awaitTry(ctx context.Context, tries int) {
	ctx, cancel := context.WithTimeout(ctx, linkPatience)
	defer cancel()
	n.link.Await(ctx, func(l link) bool { return l.tries > tries })
}

// hear takes in one update, or the end of a watch.
func (n *news) hear(ctx context.Context, update api.Update, err error) {
	old := n.link.Get()
	if err != nil && old.err == nil {
		n.chat.Warn(err)
	}
	n.mu.Lock() // Calls wait until the whole update is in.
	defer n.mu.Unlock()
	if n.chat.Private { // The shared Chrome and its tabs are nothing to this chat.
		update = api.Update{Events: update.Events, Status: model.Status{Ready: true, Asks: update.Status.Asks, Chrome: model.Chrome{PID: privateChrome}}}
	}
	chrome := update.Status.Chrome.PID
	n.cut = n.cut || n.chrome != 0 && (err != nil || chrome != n.chrome)
	n.shared = n.shared || slices.ContainsFunc(update.Status.Sessions, func(s model.Session) bool { return s.Name == n.chat.Session && s.Clients > 1 })
	for _, event := range update.Events {
		if event.Session == n.chat.Session {
			n.note(ctx, event, update)
		}
	}
	if n.cut && err == nil && update.Status.Ready {
		n.resume(chrome)
	}
	if err != nil || old.err != nil || old.tries == 0 {
		old.tries++
	}
	n.link.Set(link{Update: update, err: err, tries: old.tries})
}

// note takes in an event of the session's.
func (n *news) note(ctx context.Context, event activity.Event, now api.Update) {
	n.notices.add(siteNotice(event))
	if n.chat.Private && event.Kind != "downloaded" || n.cut && event.Kind == "closed" {
		return
	}
	tab := n.tabOf(ctx, event, now)
	n.notices.add(noticeOf(event, tab))
	_, keepsLastUsed := model.Strip{Tabs: now.Tabs}.Tab(now.LastUsed)
	switch {
	case n.chrome == 0 || event.Kind != "lost" && event.Kind != "closed":
	case event.Kind == "closed" && n.place.closing > 0:
		n.place.closing--
	case n.place.chosen && !n.shared && keepsLastUsed:
		n.place.shifted = true
	case event.Kind == "lost":
		n.place.lose("the person took back a tab of yours")
	default:
		n.notices.add("A tab of yours was closed, by the person or by its page.")
		n.place.lose("a tab of yours was closed")
	}
}

// tabOf finds the tab that an event is about. One that was just lost is read afresh, since the
// agent hears of a new address up to a second late.
func (n *news) tabOf(ctx context.Context, event activity.Event, now api.Update) model.Tab {
	if event.Kind == "lost" {
		ctx, cancel := context.WithTimeout(ctx, linkPatience)
		defer cancel()
		result, _ := api.Do(ctx, n.chat.Agent, api.List{Tab: event.Tab})
		now.Tabs = result.Tabs
	}
	tab, _ := model.Strip{Tabs: now.Tabs}.Tab(event.Tab)
	return cmp.Or(tab, model.Tab{URL: event.URL})
}

// resume notes that a broken connection can be made again.
func (n *news) resume(chrome int) {
	what, tabs := "tabwarden restarted", "Chrome kept running, with your tabs."
	if n.chat.Private {
		tabs = "Your private tabs are gone."
	} else if chrome != n.chrome {
		what, tabs = "Chrome restarted", "Your tabs were loaded again, so what you had typed in them may be gone."
	}
	n.notices.add(what + ". " + tabs)
	n.place = place{}
	n.place.lose(what)
	n.chrome, n.cut = chrome, false
}
