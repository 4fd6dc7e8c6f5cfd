package profile

import (
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

const debounce = 200 * time.Millisecond

// Watcher gives a hint soon after a file changes. Hints can be lost, on macOS above all, so they
// only hasten a periodic check, and a watch that fails is no error.
type Watcher struct {
	events *fsnotify.Watcher

	mu       sync.Mutex
	patterns []string
	waiting  bool
}

// NewWatcher returns a watcher that watches nothing yet.
func NewWatcher(hint func()) *Watcher {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Warn("changes to files will be noticed late", "error", err)
		return &Watcher{}
	}
	w := &Watcher{events: events}
	go func() {
		for range events.Errors {
			hint()
		}
	}()
	go func() {
		for event := range events.Events {
			if event.Op != fsnotify.Chmod { // Spotlight causes those.
				w.notice(event.Name, hint)
			}
		}
	}()
	return w
}

func (w *Watcher) notice(path string, hint func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, pattern := range w.patterns {
		fits, _ := filepath.Match(filepath.Base(pattern), filepath.Base(path))
		if fits && filepath.Dir(pattern) == filepath.Dir(path) && !w.waiting {
			w.waiting = true
			time.AfterFunc(debounce, func() {
				w.mu.Lock()
				w.waiting = false
				w.mu.Unlock()
				hint()
			})
		}
	}
}

// Watch replaces the files to watch, whose last element may have wildcards. Call it at each check,
// since a folder that has been made anew needs a new watch. Never name a file at the top of a
// profile: on macOS its lock makes the watch fail.
func (w *Watcher) Watch(patterns ...string) {
	if w.events == nil {
		return
	}
	w.mu.Lock()
	w.patterns = patterns
	w.mu.Unlock()
	for _, pattern := range patterns {
		_ = w.events.Add(filepath.Dir(pattern))
	}
}

// Close ends the watching.
func (w *Watcher) Close() {
	if w.events != nil {
		_ = w.events.Close()
	}
}
