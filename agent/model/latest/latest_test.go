package latest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestSlowReaderSkipsToTheLatest(t *testing.T) {
	var (
		v    Value[int]
		seen []int
	)
	for n := range v.Follow(t.Context()) {
		if seen = append(seen, n); n == 4 {
			break
		}
		v.Set(n + 1)
		v.Update(func(n *int) { *n++ })
	}
	if !slices.Equal(seen, []int{0, 2, 4}) {
		t.Errorf("saw %v", seen)
	}
}

func TestAwait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var v Value[int]
		time.AfterFunc(time.Second, func() { v.Set(1) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if got, ok := v.Await(ctx, func(n int) bool { return n == 1 }); got != 1 || !ok {
			t.Errorf("a value that comes: got %d, %v", got, ok)
		}
		if got, ok := v.Await(ctx, func(n int) bool { return n == 2 }); got != 1 || ok {
			t.Errorf("a value that never comes: got %d, %v", got, ok)
		}
	})
}
