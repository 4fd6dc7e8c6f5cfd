package chat

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Names is a folder of locks, one for each session name. The system frees a lock when its chat ends.
type Names string

func (n Names) lock(session string) *flock.Flock {
	// A Mac's disk ignores case, and session names do not.
	return flock.New(filepath.Join(string(n), fmt.Sprintf("%x", sha256.Sum256([]byte(session)))[:16]))
}

// Share holds a name that other chats may hold too.
func (n Names) Share(session string) (io.Closer, error) {
	if err := os.MkdirAll(string(n), 0o700); err != nil {
		return nil, err
	}
	lock := n.lock(session)
	return lock, lock.RLock()
}

// Take holds the first of base, base-2, base-3… that no live chat holds.
func (n Names) Take(base string) (session string, hold io.Closer, err error) {
	leave, err := n.enter()
	if err != nil {
		return "", nil, err
	}
	defer leave.Close()
	session = base
	for suffix := 2; n.held(session); suffix++ {
		session = fmt.Sprintf("%s-%d", base, suffix)
	}
	hold, err = n.Share(session)
	return session, hold, err
}

// Held says whether a live chat holds a name.
func (n Names) Held(session string) bool {
	leave, err := n.enter()
	if err != nil {
		return false
	}
	defer leave.Close()
	return n.held(session)
}

// enter takes turns with other processes, since testing a name holds it for a moment.
func (n Names) enter() (io.Closer, error) {
	if err := os.MkdirAll(string(n), 0o700); err != nil {
		return nil, err
	}
	turn := flock.New(filepath.Join(string(n), "turn"))
	return turn, turn.Lock()
}

func (n Names) held(session string) bool {
	lock := n.lock(session)
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}
