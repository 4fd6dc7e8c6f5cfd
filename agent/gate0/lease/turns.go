package lease

import (
	"context"
	"slices"
	"sync"
)

// A queue gives turns one at a time, in the order in which they were asked for.
type queue struct {
	mu      sync.Mutex
	tickets []chan struct{} // the first has the turn, and is closed
}

// take waits for a turn, and returns the function that ends it. If ctx ends first, it says how many
// were still ahead.
func (q *queue) take(ctx context.Context) (leave func(), ahead int) {
	ticket := make(chan struct{})
	q.mu.Lock()
	q.tickets = append(q.tickets, ticket)
	if len(q.tickets) == 1 {
		close(ticket)
	}
	q.mu.Unlock()
	select {
	case <-ticket:
	case <-ctx.Done():
		if ahead := q.remove(ticket, 1); ahead > 0 {
			return nil, ahead
		}
	}
	return func() { q.remove(ticket, 0) }, 0
}

// remove takes a ticket out if it has at least this place, and returns its place.
func (q *queue) remove(ticket chan struct{}, least int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	place := slices.Index(q.tickets, ticket)
	if place < least {
		return place
	}
	q.tickets = slices.Delete(q.tickets, place, place+1)
	if place == 0 && len(q.tickets) > 0 {
		close(q.tickets[0])
	}
	return place
}
