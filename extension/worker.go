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

// Origin is how the address of each of the extension's files begins.
const Origin = "chrome-extension://" + ID + "/"

// ErrOutdated means that Chrome runs another release's copy of the extension.
var ErrOutdated = errors.New("the extension is from another release")

// ErrNoAnswer is wrapped by the error of a command that the worker may have left half done.
var ErrNoAnswer = errors.New("the extension did not answer")

// Worker is a connection to the extension's service worker, which stays awake while it lasts. See src/commands.js.
type Worker struct {
	chrome    *cdp.Conn
	target    string
	session   string
	listeners sync.Map // of func(json.RawMessage), by kind
}

// Connect reaches the worker in a browser context, or in any if that is "", and starts it if it sleeps.
func Connect(ctx context.Context, chrome *cdp.Conn, browserContext string) (*Worker, error) {
	target, err := awaken(ctx, chrome, browserContext)
	if err != nil {
		return nil, err
	}
	w := &Worker{target: target}
	if w.chrome, err = chrome.Open(ctx, w.hear); err != nil {
		return nil, err
	}
	if err := w.greet(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Worker) greet(ctx context.Context) (err error) {
	if w.session, err = w.chrome.Attach(ctx, w.target); err != nil {
		return err
	}
	w.chrome.Send(w.session, "Runtime.runIfWaitingForDebugger", nil)
	// A new Chrome reads the manifest from disk, but takes the worker's code from its cache, whatever release that is of.
	const releases = `globalThis.tabwarden ? [chrome.runtime.getManifest().version_name, globalThis.tabwardenRelease].join() : ''`
	var digests string
	err = poll(ctx, func() (bool, error) { // The target is there before its script has run.
		err := w.chrome.Evaluate(ctx, w.session, releases, &digests)
		return digests != "", err
	})
	if err != nil {
		return err
	}
	if _, ours := bundle(); digests != ours+","+ours {
		return ErrOutdated
	}
	return w.chrome.Call(ctx, w.session, "Runtime.addBinding", cdp.Object{"name": "tabwardenHears"}, nil)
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

func (w *Worker) hear(m cdp.Message) {
	switch m.Method {
	case "Inspector.targetCrashed", "Target.detachedFromTarget":
		w.chrome.Close()
	case "Runtime.bindingCalled":
		var told struct {
			Kind  string
			Value json.RawMessage
		}
		_ = json.Unmarshal([]byte(cdp.Params[struct{ Payload string }](m).Payload), &told) // The worker wrote it with JSON.stringify.
		if told.Kind == "doubt" {
			w.Doubt(errors.New(string(told.Value)))
		} else if listener, found := w.listeners.Load(told.Kind); found {
			listener.(func(json.RawMessage))(told.Value)
		}
	}
}

// Doubt ends the connection, so that the last reading of the tab strip is trusted no longer.
func (w *Worker) Doubt(why error) {
	slog.Warn("the tab strip is in doubt, so nothing passes until it has been read again", "because", why)
	w.chrome.Close()
}

// Listen has all that the worker tells of one kind passed to hear, in order, and before the answer
// to any command that told it. It must not wait for a command.
func (w *Worker) Listen(kind string, hear func(json.RawMessage)) { w.listeners.Store(kind, hear) }

// Do runs one of the worker's commands, and decodes its value unless that is nil.
func (w *Worker) Do(ctx context.Context, value any, command string, args ...any) error {
	list, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return err
	}
	var text string
	if err := w.chrome.Evaluate(ctx, w.session, fmt.Sprintf("tabwarden(%q, %s)", command, list), &text); err != nil {
		return fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	answer := struct {
		Value any
		Error *string
	}{Value: value}
	if err := json.Unmarshal([]byte(text), &answer); err != nil || answer.Error == nil {
		return err
	}
	return errors.New(*answer.Error)
}

// Ping checks that the worker still runs its script.
func (w *Worker) Ping(ctx context.Context) error {
	var kind string
	if err := w.chrome.Evaluate(ctx, w.session, "typeof tabwardenHears", &kind); err != nil || kind == "function" {
		return err
	}
	return errors.New("the worker has restarted")
}

// Target is the id of the worker's DevTools target.
func (w *Worker) Target() string { return w.target }

// Done is closed when the worker has stopped or is in doubt about the strip, or Chrome has stopped.
func (w *Worker) Done() <-chan struct{} { return w.chrome.Done() }

// Close ends the connection. No listener is called after it has returned.
func (w *Worker) Close() {
	w.chrome.Close()
	<-w.chrome.Done()
}
