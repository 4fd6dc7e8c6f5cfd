package private

import "sync"

// maxWaiting is how many bytes may wait for a client or a Chrome that has stopped reading.
const maxWaiting = 256 << 20

// mailbox carries messages one way. Whoever posts one never waits.
type mailbox struct {
	mu      sync.Mutex
	changed sync.Cond
	letters [][]byte
	bytes   int
	closed  bool
}

func newMailbox() *mailbox {
	m := &mailbox{}
	m.changed.L = &m.mu
	return m
}

// post says whether the message was taken: it is not if the mailbox is closed or full.
func (m *mailbox) post(raw []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed || m.bytes > maxWaiting {
		return false
	}
	m.letters, m.bytes = append(m.letters, raw), m.bytes+len(raw)
	m.changed.Signal()
	return true
}

func (m *mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.changed.Signal()
}

// deliver passes on each message in order, until the mailbox is closed and empty.
func (m *mailbox) deliver(handle func([]byte)) {
	for letters := m.collect(); letters != nil; letters = m.collect() {
		for _, raw := range letters {
			handle(raw)
		}
	}
}

func (m *mailbox) collect() (letters [][]byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.letters == nil && !m.closed {
		m.changed.Wait()
	}
	letters, m.letters, m.bytes = m.letters, nil, 0
	return letters
}
