package chat

import (
	"context"
	"errors"
	"slices"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
	"tabwarden/agent/record/activity"
)

const (
	retryEvery    = time.Second
	agentTimeout  = 2 * time.Second  // for an answer without which a call can go on
	chromeTimeout = 25 * time.Second // as long as the gateway waits for Chrome
)

// link is what the chat knows of the agent.
type link struct {
	api.Update
	of    api.Watch
	err   error // why there is no watch
	tries int   // how many watches have failed or had their snapshot
}

// watcher follows the agent for one chat, which also keeps its session listed.
type watcher struct {
	Chat
	want  latest.Value[api.Watch]
	link  latest.Value[link]
	retry chan int // gives the tries so far, between two of them. To take it begins the next at once.
}

// follow gives hear each update and each failure, until ctx ends.
func (w *watcher) follow(ctx context.Context, hear func(session string, update api.Update, err error)) {
	for ctx.Err() == nil {
		watch := w.want.Get()
		wanted, stop := w.want.While(ctx, func(now api.Watch) bool { return now == watch })
		for update, err := range w.Agent.Watch(wanted, watch) {
			if wanted.Err() != nil {
				break
			}
			if w.Private {
				update = privateView(update)
			}
			w.publish(link{Update: update, of: watch, err: err}, func() { hear(watch.Chat, w.withLostTabs(wanted, update), err) })
		}
		select {
		case w.retry <- w.link.Get().tries:
		case <-time.After(retryEvery):
		case <-wanted.Done():
		}
		stop()
	}
}

// publish never lets the link look better than what has been heard, so a call that is stopped can be told why.
func (w *watcher) publish(now link, hear func()) {
	old := w.link.Get()
	now.tries = old.tries
	if now.err != nil || old.err != nil || old.of != now.of {
		now.tries++
	}
	if now.err == nil {
		hear()
		w.link.Set(now)
		return
	}
	w.link.Set(now)
	hear()
	if old.err == nil {
		w.Warn(now.err)
	}
}

// privateView leaves out the shared Chrome and its tabs, which are nothing to a private chat.
func privateView(update api.Update) api.Update {
	events := slices.DeleteFunc(update.Events, func(event activity.Event) bool { return event.Kind != "downloaded" && siteNotice(event) == "" })
	return api.Update{Events: events, Status: model.Status{Ready: true, Asks: update.Status.Asks, Chrome: model.Chrome{PID: privateChrome}}}
}

// withLostTabs adds the tabs that have just been taken back. They are read afresh, since the agent
// hears of a new address up to a second late.
func (w *watcher) withLostTabs(ctx context.Context, update api.Update) api.Update {
	ctx, cancel := context.WithTimeout(ctx, agentTimeout)
	defer cancel()
	for _, event := range update.Events {
		if event.Kind == "lost" && event.Session == w.want.Get().Chat {
			lost, _ := api.Do(ctx, w.Agent, api.List{Tab: event.Tab}) // The event has its address, if it has closed since.
			update.Tabs = slices.Concat(update.Tabs, lost.Tabs)
		}
	}
	return update
}

// catchUp waits for a watch, if one can be had.
func (w *watcher) catchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, agentTimeout)
	defer cancel()
	before, wanted := w.link.Get(), w.want.Get()
	if before.err != nil { // A try that is under way may have begun before the agent did.
		down, stop := w.link.While(ctx, func(now link) bool { return now.err != nil })
		defer stop()
		select {
		case before.tries = <-w.retry:
		case <-down.Done():
		}
	}
	w.link.Await(ctx, func(now link) bool { return now.of == wanted && (now.err == nil || now.tries > before.tries) })
}

// join has the chat's profile started if it is closed, and fails if the session may not work there.
func (w *watcher) join(ctx context.Context) error {
	if w.Private || w.Profile == "" && len(w.link.Get().Status.Profiles) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, chromeTimeout)
	defer cancel()
	err := api.Send(ctx, api.In(w.Agent, w.Profile), api.Join{Session: w.want.Get().Chat})
	if ctx.Err() != nil || errors.Is(err, api.ErrUnreachable) {
		return nil // The call's own failure is explained.
	}
	return err
}

// awaitChrome waits for a Chrome that is on its way.
func (w *watcher) awaitChrome(ctx context.Context) link {
	ctx, cancel := context.WithTimeout(ctx, chromeTimeout)
	defer cancel()
	now, _ := w.link.Await(ctx, func(now link) bool {
		return now.Status.Ready || len(now.Status.Problems) > 0 || !now.Status.Chrome.Is(model.ChromeStarting, model.ChromeRunning)
	})
	now.of = w.want.Get()
	return now
}

// readTabs reads a session's shared tabs afresh, for when the watch may be a moment behind.
func (w *watcher) readTabs(session string) []model.Tab {
	if w.Private {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), agentTimeout)
	defer cancel()
	listed, err := api.Do(ctx, w.Agent, api.List{Session: session})
	if err != nil {
		w.Warn(err)
		return w.link.Get().Tabs
	}
	return slices.DeleteFunc(listed.Tabs, func(t model.Tab) bool { return t.Origin == model.Private })
}
