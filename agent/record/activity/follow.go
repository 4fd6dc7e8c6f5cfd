package activity

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"time"
)

// followEvery is how often the file is looked at. On a Mac, a watch on its folder would open every file there.
const followEvery = 200 * time.Millisecond

// Follow yields what List would return, and then each further batch of lines, until ctx ends or with
// an error last. It reads the file, so it carries on through a restart of the agent.
func (l *Log) Follow(ctx context.Context, q Query) iter.Seq2[[]Event, error] {
	return func(yield func([]Event, error) bool) {
		t := &tail{path: l.Path}
		defer t.close()
		older, olderErr := readFile(l.files()[0])
		newer, err := t.read()
		if err = errors.Join(olderErr, err); !yield(q.latest(fold(q.choose(older, newer))), err) {
			return
		}
		for err == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(followEvery):
			}
			newer, err = t.read()
			if events := q.choose(newer); (len(events) > 0 || err != nil) && !yield(events, err) {
				return
			}
		}
	}
}

// tail reads what is added to a file, and moves on to the file that takes its place.
type tail struct {
	path string
	file *os.File
	part []byte // of a line that is still being written
}

// read returns the whole lines that have been added since it was last called.
func (t *tail) read() (lines []byte, err error) {
	for replaced := true; replaced; {
		if t.file == nil {
			if t.file, err = os.Open(t.path); errors.Is(err, fs.ErrNotExist) {
				break
			} else if err != nil {
				return nil, err
			}
		}
		open, _ := t.file.Stat() // Whichever cannot be looked at is not the same file as the other.
		named, _ := os.Stat(t.path)
		replaced = !os.SameFile(open, named)
		more, err := io.ReadAll(t.file)
		if err != nil {
			return nil, err
		}
		if t.part = append(t.part, more...); replaced {
			t.close()
		}
	}
	lines, t.part = t.part, nil
	if last := bytes.LastIndexByte(lines, '\n') + 1; !json.Valid(lines[last:]) {
		lines, t.part = lines[:last], bytes.Clone(lines[last:])
	}
	return lines, nil
}

func (t *tail) close() {
	if t.file != nil {
		_ = t.file.Close()
		t.file = nil
	}
}
