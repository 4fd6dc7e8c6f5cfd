package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
)

// maxMegabytes is the size at which the file becomes the older of two.
const maxMegabytes = 1

// Log is the record in a file. Only the agent writes it.
type Log struct {
	Path string

	mu   sync.Mutex
	file *lumberjack.Logger
}

// Add stamps events and appends them.
func (l *Log) Add(events ...Event) error {
	events = slices.Clone(events)
	for i := range events {
		events[i].Time = time.Now()
	}
	return l.append(events)
}

func (l *Log) append(events []Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		l.file = &lumberjack.Logger{Filename: l.Path, MaxSize: maxMegabytes, MaxBackups: 1}
	}
	defer l.file.Close() // The next write then finds the file even if the home was deleted.
	for _, event := range events {
		event.Version = 1
		line, err := json.Marshal(event)
		if err != nil {
			return err
		}
		// Each line starts with its break, so one that a full disk has cut short spoils no other.
		if _, err := l.file.Write(append([]byte{'\n'}, line...)); err != nil {
			return err
		}
	}
	return nil
}

// Query chooses events. The zero Query chooses all.
type Query struct {
	Session string
	Since   time.Time
	Limit   int // how many of the latest
}

// choose returns the events of the query's session and time in some lines.
func (q Query) choose(texts ...[]byte) []Event {
	events := []Event{}
	for _, text := range texts {
		for line := range bytes.Lines(text) {
			var e Event
			if json.Unmarshal(line, &e) == nil && (q.Session == "" || e.Session == q.Session) && !e.Time.Before(q.Since) {
				events = append(events, e)
			}
		}
	}
	return events
}

func (q Query) latest(events []Event) []Event {
	// A line for repeats is written a while after the last of them.
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	if q.Limit > 0 && len(events) > q.Limit {
		return events[len(events)-q.Limit:]
	}
	return events
}

// Read returns the latest events of a session, or of all if it is "", oldest first. A limit of 0 is none.
func (l *Log) Read(session string, limit int) ([]Event, error) {
	return l.List(Query{Session: session, Limit: limit})
}

// List returns the events that a query chooses, oldest first, each folded with its repeats.
func (l *Log) List(q Query) ([]Event, error) {
	var texts [][]byte
	for _, path := range l.files() {
		text, err := readFile(path)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return q.latest(fold(q.choose(texts...))), nil
}

// readFile takes a missing file for an empty one.
func readFile(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// files lists the older file and the newer. The older has the time in its name, or ends in ".1" if
// the first release made it.
func (l *Log) files() []string {
	dir, name := filepath.Split(l.Path)
	older, prefix := l.Path+".1", strings.TrimSuffix(name, filepath.Ext(name))+"-"
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && filepath.Ext(entry.Name()) == filepath.Ext(name) {
			older = dir + entry.Name()
		}
	}
	return []string{older, l.Path}
}
