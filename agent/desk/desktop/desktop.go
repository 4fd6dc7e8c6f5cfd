// Package desktop knows which app has the keyboard and whether the person is typing, and can give
// the keyboard back. It works on macOS and X11, asks for no permission and never reads what is typed.
//
// Wayland lets no program see or move the focus, so there Open returns ErrUnsupported.
package desktop

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
)

// ErrUnsupported means that this desktop cannot be asked about its keyboard.
var ErrUnsupported = errors.New("only macOS and X11 say which app has the keyboard")

// Focus is what has the keyboard. The zero Focus is nothing.
type Focus struct {
	PID    int    // 0 if an X11 window does not name its process
	Window uint32 // 0 on macOS, which gives the keyboard to an app as a whole
}

// longAgo stands for what has never happened.
const longAgo = 1000 * time.Hour

// system is what differs between macOS and X11.
type system interface {
	focus() (Focus, error)
	give(to Focus) error
	// sinceKey and sinceClick count real presses only.
	sinceKey() time.Duration
	sinceClick() time.Duration
	// idle is the time since any input, by the system's own count.
	idle() (time.Duration, error)
	// steering says whether a mouse button is down, or a key with which people switch windows.
	steering() bool
	connected() bool
	close()
}

// Desktop is the person's screen and keyboard. A nil Desktop is an unsupported one: it reports
// ErrUnsupported, waits for nothing and guards nothing.
type Desktop struct{ system system }

// Open connects to the desktop that this process runs on.
func Open() (*Desktop, error) {
	s, err := open()
	if err != nil {
		return nil, err
	}
	return &Desktop{s}, nil
}

var shared struct {
	sync.Mutex
	desktop  *Desktop
	complain sync.Once
}

// Shared returns this process's one connection, or nil where there can be none. It connects again
// if the last has died, as at a logout. Do not close it.
func Shared() *Desktop {
	shared.Lock()
	defer shared.Unlock()
	if shared.desktop != nil && shared.desktop.system.connected() {
		return shared.desktop
	}
	shared.desktop.Close()
	var err error
	shared.desktop, err = Open()
	if err != nil {
		shared.complain.Do(func() { slog.Info("cannot wait for a pause in typing, or give the keyboard back", "because", err) })
	}
	return shared.desktop
}

// Close ends the connection.
func (d *Desktop) Close() {
	if d != nil {
		d.system.close()
	}
}

// Focus says what has the keyboard.
func (d *Desktop) Focus() (Focus, error) {
	if d == nil {
		return Focus{}, ErrUnsupported
	}
	return d.system.focus()
}

// Give asks for the keyboard to go to what had it earlier. It may return before the keyboard has moved.
func (d *Desktop) Give(to Focus) error {
	if d == nil {
		return ErrUnsupported
	}
	return d.system.give(to)
}

// SinceKey is the time since the person last pressed a key.
func (d *Desktop) SinceKey() (time.Duration, error) {
	if d == nil {
		return 0, ErrUnsupported
	}
	return d.system.sinceKey(), nil
}

// Idle is the time since any input, a move of the mouse included. X11 also starts it again when a
// program keeps the screen awake, as Chrome does for a screenshot.
func (d *Desktop) Idle() (time.Duration, error) {
	if d == nil {
		return 0, ErrUnsupported
	}
	return d.system.idle()
}

const (
	typingPause = 300 * time.Millisecond // with no key, after which the person has stopped
	keyPoll     = time.Millisecond       // macOS tells of no key, and must be asked
)

// AwaitGap waits for the moment at which the person's next key is furthest off: when they have stopped
// typing, or have just pressed one. That takes typingPause at most. A desktop that cannot tell does not wait.
func (d *Desktop) AwaitGap(ctx context.Context) {
	for before := time.Duration(0); ctx.Err() == nil; time.Sleep(keyPoll) {
		since, err := d.SinceKey()
		if err != nil || since >= typingPause || since < max(before, keyPoll) {
			return
		}
		before = since
	}
}
