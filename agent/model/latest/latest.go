// Package latest shares a value that changes. Its writer never waits for its readers.
package latest

import (
	"context"
	"iter"
	"sync"
)

// Value holds the latest T. Its zero value holds the zero T.
type Value[T any] struct {
	mu      sync.Mutex
	value   T
	changed chan struct{}
}

// Get returns the value.
func (v *Value[T]) Get() T {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.value
}

// Set replaces the value.
func (v *Value[T]) Set(value T) { v.Update(func(old *T) { *old = value }) }

// Update edits the value in place. Readers hold copies, so edit must replace any map or slice
// that it wants changed.
func (v *Value[T]) Update(edit func(*T)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	edit(&v.value)
	if v.changed != nil {
		close(v.changed)
		v.changed = nil
	}
}

// Watch returns the value, and a channel that is closed when it next changes.
func (v *Value[T]) Watch() (T, <-chan struct{}) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.changed == nil {
		v.changed = make(chan struct{})
	}
	return v.value, v.changed
}

// Follow yields the value, and again after each change, until ctx ends. A slow reader skips
// to the latest.
func (v *Value[T]) Follow(ctx context.Context) iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			value, changed := v.Watch()
			if !yield(value) {
				return
			}
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
	}
}

// Await returns the first value that is good, or false if ctx ends first.
func (v *Value[T]) Await(ctx context.Context, good func(T) bool) (T, bool) {
	for value := range v.Follow(ctx) {
		if good(value) {
			return value, true
		}
	}
	return v.Get(), false
}

// While returns a context that ends once the value is no longer good.
func (v *Value[T]) While(ctx context.Context, good func(T) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		v.Await(ctx, func(value T) bool { return !good(value) })
	}()
	return ctx, cancel
}
