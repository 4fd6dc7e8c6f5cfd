package chat

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/api"
)

const (
	askTimeout = time.Hour
	// toldTimeout is how long an answer can still be collected once a notice has carried it. After
	// that, the same message is a new ask.
	toldTimeout = time.Minute
)

// asks are a chat's requests for the person's help. Each outlasts the call that raised it.
type asks struct {
	life  context.Context
	agent api.Caller
	waits *sync.WaitGroup

	mu   sync.Mutex
	open []*ask // whose answers have yet to be collected
}

type ask struct {
	api.Ask
	caller   *caller
	answered chan struct{}
	outcome  error
	told     time.Time
}

// raise returns the caller's open ask with this message, or else a new one. With sameTab, it must also be about that tab.
func (as *asks) raise(c *caller, request api.Ask, sameTab, lastUsed bool) *ask {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.open = slices.DeleteFunc(as.open, func(a *ask) bool { return !a.told.IsZero() && time.Since(a.told) > toldTimeout })
	for _, a := range as.open {
		if a.caller == c && a.Message == request.Message && (!sameTab || a.Ask == request) {
			return a
		}
	}
	a := &ask{Ask: request, caller: c, answered: make(chan struct{})}
	as.open = append(as.open, a)
	as.waits.Go(func() {
		defer close(a.answered)
		ctx, cancel := context.WithTimeout(as.life, askTimeout)
		defer cancel()
		a.outcome = request.Await(ctx, as.agent, lastUsed)
	})
	return a
}

// collect waits for an ask's answer until a deadline, and gives the result of ask_person.
func (as *asks) collect(ctx context.Context, a *ask, deadline time.Time) (string, error) {
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(time.Until(deadline)):
		return "Still waiting: the person has not answered yet, and the ask stays open. Call ask_person with the same message to go on waiting. " +
			"If you do other work meanwhile, a later result will carry their answer.", nil
	case <-a.answered:
	}
	as.mu.Lock()
	defer as.mu.Unlock()
	as.open = slices.DeleteFunc(as.open, func(other *ask) bool { return other == a })
	return a.result()
}

func (a *ask) result() (string, error) {
	switch {
	case errors.Is(a.outcome, context.DeadlineExceeded):
		return "", errors.New("the person did not answer within an hour: tell them in the chat what you need")
	case errors.Is(a.outcome, api.ErrDeclined):
		return "", errors.New("the person said no, and has not done it: go on without it, or tell them in the chat why you cannot")
	}
	return "The person has marked it done. Look at the page again before you go on.", a.outcome
}

// answers returns a notice for each answer that a caller has yet to hear of.
func (as *asks) answers(c *caller) (notices []string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	for _, a := range as.open {
		select {
		case <-a.answered:
		default:
			continue
		}
		if a.caller == c && a.told.IsZero() {
			a.told = time.Now()
			text, err := a.result()
			if err != nil {
				text = "It has ended: " + err.Error() + "."
			}
			notices = append(notices, "You asked "+quote(a.Message, 100)+". "+text)
		}
	}
	return notices
}
