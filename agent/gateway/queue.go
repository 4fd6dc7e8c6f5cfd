package gateway

import "sync"

// queue does jobs one at a time, in order. It has a goroutine only while it has jobs, and its zero
// value is ready. The limits on a client's pending calls bound it.
type queue struct {
	mu   sync.Mutex
	jobs []func() // the first is being done
}

func (q *queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs) == 0
}

func (q *queue) add(tasks *sync.WaitGroup, job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	if len(q.jobs) == 1 {
		tasks.Go(func() {
			for next := job; next != nil; next = q.finish() {
				next()
			}
		})
	}
}

// finish drops the job that has been done, and returns the next, or nil.
func (q *queue) finish() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs[0] = nil
	q.jobs = q.jobs[1:]
	if len(q.jobs) == 0 {
		return nil
	}
	return q.jobs[0]
}
