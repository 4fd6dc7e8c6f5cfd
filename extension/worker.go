package extension

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"tabwarden/chrome/cdp"
)

const origin = "chrome-extension://" + ID + "/"

// ErrOutdated means that Chrome runs another release's copy of the extension.
var ErrOutdated = errors.New("the extension is from another release")

// ErrNoAnswer is wrapped by the error of a command that the worker may have left half done.
var ErrNoAnswer = errors.New("the extension did not answer")

// Worker is a connection to the extension's service worker, which stays awake while it lasts.
// S is the type that a reading of the tab strip is decoded into. See src/agent.js.
type Worker[S any] struct {
	chrome  *cdp.Conn
	target  string
	session string
	onStrip func(S)
	lose    func()

	mu     sync.Mutex
	serial int
}

// Connect reaches the worker, and starts it if it sleeps.
func Connect[S any](ctx context.Context, address string) (*Worker[S], error) {
	return ConnectIn[S](ctx, address, "")
}

// ConnectIn is Connect for the worker of one profile, by the id of its browser context.
func ConnectIn[S any](ctx context.Context, address, browserContext string) (*Worker[S], error) {
	w := &Worker[S]{}
	lost := make(chan struct{})
	w.lose = sync.OnceFunc(func() { close(lost) })
	var err error
	w.chrome, err = cdp.Dial(ctx, address, func(m cdp.Message) {
		switch m.Method {
		case "Runtime.bindingCalled":
			_, _ = w.publish([]byte(cdp.Params[struct{ Payload string }](m).Payload)) // It deals with a failure.
		case "Inspector.targetCrashed", "Target.detachedFromTarget":
			w.lose()
		}
	})
	if err != nil {
		return nil, err
	}
	go func() {
		select {
		case <-lost:
			w.chrome.Close()
		case <-w.chrome.Done():
		}
	}()
	if err := w.greet(ctx, address, browserContext); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Worker[S]) greet(ctx context.Context, address, browserContext string) (err error) {
	if w.target, err = awaken(ctx, address, browserContext); err != nil {
		return err
	}
	if w.session, err = w.chrome.Attach(ctx, w.target); err != nil {
		return err
	}
	w.chrome.Send(w.session, "Runtime.runIfWaitingForDebugger", nil)
	var digest string
	err = poll(ctx, func() (bool, error) { // The target is there before its script has run.
		err := w.chrome.Evaluate(ctx, w.session, `globalThis.tabwarden ? chrome.runtime.getManifest().version_name : ''`, &digest)
		return digest != "", err
	})
	if err != nil {
		return err
	}
	if _, ours := bundle(); digest != ours {
		return ErrOutdated
	}
	return w.chrome.Call(ctx, w.session, "Runtime.addBinding", cdp.Object{"name": "tabwardenStrip"}, nil)
}

// Follow calls onStrip with the strip before it returns, and then with each newer one, in order.
func (w *Worker[S]) Follow(ctx context.Context, onStrip func(S)) error {
	w.mu.Lock()
	w.onStrip = onStrip
	w.mu.Unlock()
	_, err := w.Call(ctx, nil, "strip")
	return err
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// publish passes a strip on, unless a later reading has overtaken it. If the worker has sent its
// doubt in place of a strip, it ends the connection, so that the last strip is trusted no longer.
func (w *Worker[S]) publish(raw []byte) (strip S, err error) {
	var reading struct {
		Serial int
		Doubt  *string
	}
	if err = errors.Join(json.Unmarshal(raw, &reading), json.Unmarshal(raw, &strip)); reading.Doubt != nil {
		err = errors.New(*reading.Doubt)
	}
	if err != nil {
		slog.Warn("the tab strip is in doubt, so nothing passes until it has been read again", "because", err)
		w.lose()
		return strip, fmt.Errorf("%w with the tab strip: %w", ErrNoAnswer, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if reading.Serial > w.serial && w.onStrip != nil {
		w.serial = reading.Serial
		w.onStrip(strip)
	}
	return strip, nil
}

// Call runs one of the worker's commands, decodes its value unless that is nil, and returns the
// strip as the command left it.
func (w *Worker[S]) Call(ctx context.Context, value any, command string, args ...any) (strip S, err error) {
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return strip, err
	}
	var text string
	if err := w.chrome.Evaluate(ctx, w.session, fmt.Sprintf("tabwarden(%q, %s)", command, list), &text); err != nil {
		return strip, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	answer := struct {
		Value any
		Strip json.RawMessage
		Error *string
	}{Value: value}
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		return strip, err
	}
	if answer.Strip != nil {
		strip, err = w.publish(answer.Strip)
	}
	if err == nil && answer.Error != nil {
		err = errors.New(*answer.Error)
	}
	return strip, err
}

// Ping checks that the worker still runs its script.
func (w *Worker[S]) Ping(ctx context.Context) error {
	var kind string
	if err := w.chrome.Evaluate(ctx, w.session, "typeof tabwardenStrip", &kind); err != nil || kind == "function" {
		return err
	}
	return errors.New("the worker has restarted")
}

// Target is the id of the worker's DevTools target.
func (w *Worker[S]) Target() string { return w.target }

// Done is closed when the worker has stopped or is in doubt about the strip, or Chrome has stopped.
func (w *Worker[S]) Done() <-chan struct{} { return w.chrome.Done() }

// Close ends the connection. No strip is passed on after it has returned.
func (w *Worker[S]) Close() {
	w.chrome.Close()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onStrip = nil
}
