package activity

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		l.file = &lumberjack.Logger{Filename: l.Path, MaxSize: maxMegabytes, MaxBackups: 1}
	}
	defer l.file.Close() // The next write then finds the file even if the home was deleted.
	for _, event := range events {
		event.Version, event.Time = 1, time.Now()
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

func (q Query) matches(e Event) bool {
	return (q.Session == "" || e.Session == q.Session) && !e.Time.Before(q.Since)
}

// Read returns the latest events of a session, or of all if it is "", oldest first. A limit of 0 is none.
func (l *Log) Read(session string, limit int) ([]Event, error) {
	return l.List(Query{Session: session, Limit: limit})
}

// List returns the events that a query chooses, oldest first.
func (l *Log) List(q Query) ([]Event, error) {
	events := []Event{}
	for _, path := range l.files() {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var event Event
			if json.Unmarshal(line, &event) == nil && q.matches(event) {
				events = append(events, event)
			}
		}
	}
	if q.Limit > 0 && len(events) > q.Limit {
		events = events[len(events)-q.Limit:]
	}
	return events, nil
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
