package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/activity"
	"tabwarden/agent/control"
	"tabwarden/agent/internal/mcp"
	"tabwarden/agent/latest"
	"tabwarden/agent/owner"
)

const (
	relinkEvery    = time.Second
	linkPatience   = 2 * time.Second
	chromePatience = 25 * time.Second // as long as the gateway waits

	// privateChrome stands for the process of a private Chrome, which ends only with the agent's watch.
	privateChrome = -1
)

// link is what the chat knows of the agent.
type link struct {
	control.Update
	err   error // why there is no watch
	tries int   // how many watches have failed or had their snapshot
}

// news follows the agent for one chat, and is the guard of its calls.
type news struct {
	chat   Chat
	link   latest.Value[link]
	relink chan struct{} // asks for another try at once
	worked chan struct{} // closed once a call of the server's has had its result
	work   func()

	mu      sync.Mutex
	notices notices
	place   place
	known   map[int]owner.Tab // the session's tabs as last seen, until the event that tells of their going
	chrome  int               // the process that the server has reached, or 0 if none yet
	cut     bool              // its connection has broken, and Chrome is not yet back
}

func newNews(chat Chat) *news {
	n := &news{chat: chat, known: map[int]owner.Tab{}, relink: make(chan struct{}, 1), worked: make(chan struct{})}
	n.work = sync.OnceFunc(func() { close(n.worked) })
	return n
}

// follow keeps a watch open until ctx ends, which also keeps the session listed.
func (n *news) follow(ctx context.Context) {
	watch := control.Watch{Chat: n.chat.Session, Downloads: outputFolder(n.chat.Server.Command)}
	for {
		for update, err := range n.chat.Agent.Watch(ctx, watch) {
			if ctx.Err() == nil {
				n.hear(update, err)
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
func (n *news) hear(update control.Update, err error) {
	old := n.link.Get()
	if err != nil && old.err == nil {
		n.chat.Warn(err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.chat.Private { // The shared Chrome and its tabs are nothing to this chat.
		update = control.Update{Events: update.Events, Status: control.Status{Ready: true, Chrome: control.Chrome{PID: privateChrome}}}
	}
	chrome := update.Status.Chrome.PID
	if chrome != old.Status.Chrome.PID {
		clear(n.known)
	}
	for _, tab := range update.Tabs {
		n.known[tab.ID] = tab
	}
	n.cut = n.cut || n.chrome != 0 && (err != nil || chrome != n.chrome)
	for _, event := range update.Events {
		if event.Session == n.chat.Session {
			n.note(event, update)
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
func (n *news) note(event activity.Event, now control.Update) {
	if n.chat.Private && event.Kind != "downloaded" || n.cut && event.Kind == "closed" {
		return
	}
	tab := owner.Tab{URL: event.URL, Title: n.known[event.Tab].Title}
	n.notices.add(noticeOf(event, tab))
	if event.Kind != "lost" && event.Kind != "closed" {
		return
	}
	delete(n.known, event.Tab)
	switch {
	case n.chrome == 0:
	case event.Kind == "closed" && n.place.closing > 0:
		n.place.closing--
	case n.place.chosen && n.keepsLastUsed(now):
		n.place.shifted = true
	case event.Kind == "lost":
		n.place.lose("the person took back a tab of yours")
	default:
		n.notices.add("The person or its page closed " + describe(tab) + ".")
		n.place.lose("a tab of yours was closed")
	}
}

// keepsLastUsed says whether the tab that this chat last worked in is sure to be still the session's.
func (n *news) keepsLastUsed(now control.Update) bool {
	_, kept := owner.Strip{Tabs: now.Tabs}.Tab(now.LastUsed)
	shared := slices.ContainsFunc(now.Status.Sessions, func(s control.Session) bool { return s.Name == n.chat.Session && s.Clients > 1 })
	return kept && !shared
}

// resume notes that a broken connection can be made again.
func (n *news) resume(chrome int) {
	what, tabs := "tabwarden restarted", "Your tabs are as they were."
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

// Before holds a call back if it would land in another tab than the model means.
func (n *news) Before(ctx context.Context, call mcp.Call, use func(mcp.Call) error) error {
	n.catchUp(ctx)
	newTab, err := n.admit(intentOf(call))
	if !newTab {
		return err
	}
	if err := use(openTab); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.place.settle(chooses, false)
	if len(n.link.Get().Tabs) > 0 {
		n.notices.add("This page got a new tab, so that it replaced none of your others.")
	}
	return nil
}

// catchUp waits for a watch if one can be had, and for a Chrome that is on its way.
func (n *news) catchUp(ctx context.Context) {
	if l := n.link.Get(); l.tries == 0 || l.err != nil {
		select {
		case n.relink <- struct{}{}:
		default:
		}
		n.awaitTry(ctx, l.tries)
	}
	ctx, cancel := context.WithTimeout(ctx, chromePatience)
	defer cancel()
	n.link.Await(ctx, func(l link) bool {
		return l.Status.Ready || len(l.Status.Problems) > 0 || !l.Status.Chrome.Is(control.ChromeStarting, control.ChromeRunning)
	})
}

func (n *news) admit(call intent) (newTab bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cut {
		return false, errors.New("tabwarden did not make this call, because the connection to Chrome is broken")
	}
	l := n.link.Get()
	n.chrome = cmp.Or(n.chrome, l.Status.Chrome.PID)
	refusal, newTab := n.place.admit(call, l.Tabs)
	if refusal != "" {
		return false, fmt.Errorf("tabwarden did not make this call: %s, so it could have landed in the wrong tab. List your tabs, and select or open the one that you mean", refusal)
	}
	return newTab, nil
}

// After returns the notices that have gathered.
func (n *news) After(call mcp.Call, failed bool) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	what, l := intentOf(call), n.link.Get()
	if what == standsAside {
		return n.notices.take()
	}
	n.work()
	n.place.settle(what, failed)
	if !failed {
		n.chrome = cmp.Or(n.chrome, l.Status.Chrome.PID) // It may have started during the call.
	} else if l.tries > 0 {
		n.notices.add(obstacle(l.err, l.Status))
	}
	return n.notices.take()
}
