package cdp

import (
	"bufio"
	"bytes"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// ReservedID and the ids below it are for a Conn's own calls. Those that are relayed use others.
	ReservedID = -1_000_000_000
	// MaxMessage is a little under the 100 MiB at which Chrome would close its pipe, and quit.
	MaxMessage = 100<<20 - 64<<10

	idRange     = 1 << 30
	reliefAfter = 5 * time.Millisecond // the longest that one Conn's handler delays the others
)

var errTooLarge = &Error{Code: -32600, Message: "tabwarden: Chrome takes no message of 100 MiB or more: send less at once"}

// line is the one connection to a Chrome. It takes each message to the Conn that has its DevTools session.
type line struct {
	read   func() ([]byte, error)
	write  func([]byte) error
	hangUp func()
	maxID  int

	outbox *queue[outgoing]
	root   *Conn

	delivering atomic.Pointer[Conn] // whose handler the reader is in
	reliefDue  atomic.Bool

	mu       sync.Mutex
	calls    int
	sessions map[string]route
	waiting  map[int]waiter
}

type outgoing struct {
	raw     []byte
	written chan struct{} // or nil
}

// route is where a DevTools session's messages go, and the session that it was started in.
type route struct {
	conn   *Conn
	parent string
}

type waiter struct {
	conn   *Conn
	answer chan []byte
}

// Connect speaks to a Chrome over the two ends of its pipe, and returns the pipe's own session. Closing
// that closes both. An earlier reader may have left off anywhere, even in the middle of a message.
func Connect(from io.ReadCloser, to io.WriteCloser, handle func(Message)) *Conn {
	messages := bufio.NewReaderSize(from, 64<<10)
	l := &line{
		read: func() ([]byte, error) {
			raw, err := messages.ReadBytes(0)
			return bytes.TrimSuffix(raw, []byte{0}), err
		},
		write: func(raw []byte) error {
			_, err := to.Write(append(raw, 0))
			return err
		},
		hangUp: func() { _, _ = to.Close(), from.Close() },
		maxID:  ReservedID,
	}
	root := l.start(handle)
	l.outbox.add(outgoing{}, 0) // This ends a message that an earlier writer had begun.
	return root
}

func (l *line) start(handle func(Message)) *Conn {
	// No reply to an earlier reader's call must pass for one to ours.
	l.calls, l.outbox, l.sessions, l.waiting = rand.IntN(idRange), newQueue[outgoing](), map[string]route{}, map[int]waiter{}
	l.root = l.newConn(nil, "", handle)
	go l.readAll()
	go l.writeAll()
	return l.root
}

func (l *line) readAll() {
	for {
		raw, err := l.read()
		if err != nil {
			l.root.end(err)
			return
		}
		m, err := Read(raw)
		if err != nil {
			slog.Debug("dropped a message from Chrome", "because", err, "bytes", len(raw))
			continue
		}
		switch conn := l.destination(m); {
		case conn == nil:
		case m.Method == "" && len(raw) < large && conn.inbox.borrow():
			if !l.deliverHere(conn, m) {
				return
			}
		case !conn.inbox.add(m, len(raw)):
			conn.Close() // Its reader has stopped, and must not stall the others.
		}
	}
}

// deliverHere spares a reply the waking of another thread, which is a third of what we add to a call. If
// its handler is slow, another goroutine takes the reading over, and it returns false.
func (l *line) deliverHere(conn *Conn, m Message) (stillReading bool) {
	defer conn.inbox.giveBack()
	l.delivering.Store(conn)
	if !l.reliefDue.Swap(true) { // A timer for each reply would wake that thread after all.
		time.AfterFunc(reliefAfter, l.relieve)
	}
	conn.deliver(m)
	return l.delivering.CompareAndSwap(conn, nil)
}

func (l *line) relieve() {
	l.reliefDue.Store(false)
	if l.delivering.Swap(nil) != nil {
		l.readAll()
	}
}

func (l *line) writeAll() {
	for message := range l.outbox.all {
		if l.root.closed.Load() {
			return
		}
		if err := l.write(message.raw); err != nil {
			l.root.end(err)
			return
		}
		if message.written != nil {
			close(message.written)
		}
	}
}

// destination finds the Conn that a message is for, and notes the sessions that begin and end.
func (l *line) destination(m Message) *Conn {
	if m.Method == "Target.detachedFromTarget" {
		if session := Params[struct{ SessionID string }](m).SessionID; session != "" {
			l.forget(session)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.Method == "" && l.isOwn(m.ID) {
		return l.waiting[m.ID].conn // Chrome leaves the session out of "no such session".
	}
	conn := l.sessions[m.Session].conn
	if conn != nil && m.Method == "Target.attachedToTarget" {
		l.sessions[Params[struct{ SessionID string }](m).SessionID] = route{conn, m.Session}
	}
	return conn
}

func (l *line) isOwn(id int) bool { return id <= l.maxID }

// forget drops a DevTools session and those within it, and ends each Conn that was one of them.
func (l *line) forget(session string) {
	for _, conn := range l.drop(session) {
		conn.inbox.close()
	}
}

func (l *line) drop(session string) (ended []*Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for next := []string{session}; len(next) > 0; next = next[1:] {
		if conn := l.sessions[next[0]].conn; conn != nil && conn.session == next[0] {
			ended = append(ended, conn)
		}
		delete(l.sessions, next[0])
		for id, r := range l.sessions {
			if r.parent == next[0] {
				next = append(next, id)
			}
		}
	}
	return ended
}

func (l *line) nextID(w waiter) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = (l.calls + 1) % idRange
	id := l.maxID - l.calls
	if w.answer != nil {
		l.waiting[id] = w
	}
	return id
}

// takeWaiter returns where the answer to a call goes, or nil if nobody waits for it.
func (l *line) takeWaiter(id int) chan<- []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer delete(l.waiting, id)
	return l.waiting[id].answer
}
