package cdp

import "sync"

// maxWaiting is how many bytes may wait for a reader that has stopped: a client, or Chrome.
const maxWaiting = 256 << 20

// queue carries messages one way. Whoever adds one never waits.
type queue[T any] struct {
	mu      sync.Mutex
	changed sync.Cond
	items   []T
	bytes   int
	closed  bool
	waiting bool // the reader has dealt with all that it took
	lent    bool // another has borrowed the reader's turn
}

func newQueue[T any]() *queue[T] {
	q := &queue[T]{}
	q.changed.L = &q.mu
	return q
}

// add says whether the message was taken: it is not if the queue is closed or full.
func (q *queue[T]) add(item T, size int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || q.bytes > maxWaiting {
		return false
	}
	q.items, q.bytes = append(q.items, item), q.bytes+size
	q.changed.Signal()
	return true
}

func (q *queue[T]) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Signal()
}

// borrow takes the reader's turn until giveBack, if the reader has nothing to do.
func (q *queue[T]) borrow() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	free := q.waiting && !q.lent && q.items == nil && !q.closed
	q.lent = q.lent || free
	return free
}

func (q *queue[T]) giveBack() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lent = false
	if q.items != nil || q.closed {
		q.changed.Signal()
	}
}

// all yields each message in order, until the queue is closed and empty.
func (q *queue[T]) all(yield func(T) bool) {
	for items := q.take(); items != nil; items = q.take() {
		for i, item := range items {
			clear(items[i : i+1]) // A large message need not outlive its turn.
			if !yield(item) {
				return
			}
		}
	}
}

func (q *queue[T]) take() (items []T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = true
	for q.lent || q.items == nil && !q.closed {
		q.changed.Wait()
	}
	items, q.items, q.bytes, q.waiting = q.items, nil, 0, false
	return items
}
