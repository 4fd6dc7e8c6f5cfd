package api

import (
	"context"
	"errors"
	"iter"
	"os"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/model"
)

// echo is an agent that says what it was asked.
type echo struct{}

func (echo) Status(ctx context.Context) (model.Status, error) {
	_, hurried := ctx.Deadline()
	return model.Status{Ready: hurried}, nil
}

func (echo) Watch(context.Context, Watch) iter.Seq2[Update, error] { return nil }

func echoing() *Mux {
	var mux Mux
	Handle(&mux, func(_ context.Context, r KeepOff) (Notes, error) { return Notes{Done: []string{r.Site}}, nil })
	Perform(&mux, func(context.Context, Ask) error { return ErrDeclined })
	return &mux
}

// serveEcho listens where an earlier agent has left its socket behind.
func serveEcho(t *testing.T) (client Client, stop func()) {
	t.Chdir(t.TempDir()) // The whole path may be too long for a socket.
	if err := os.WriteFile("agent.sock", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	listener, err := Listen("agent.sock")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = Serve(ctx, listener, echoing(), echo{})
	}()
	stop = func() { cancel(); <-served }
	t.Cleanup(stop)
	return "agent.sock", stop
}

func TestSocketIsPrivate(t *testing.T) {
	client, _ := serveEcho(t)
	if info, err := os.Stat(string(client)); err != nil || info.Mode() != os.ModeSocket|0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestResultsErrorsAndDeadlinesCross(t *testing.T) {
	client, _ := serveEcho(t)
	if result, err := Do(t.Context(), client, KeepOff{Site: "bank"}); strings.Join(result.Done, " ") != "bank" {
		t.Errorf("got %+v, %v", result, err)
	}
	for want, request := range map[string]Request{
		"too large": KeepOff{Site: strings.Repeat("x", maxRequest)}, ErrDeclined.Error(): Ask{},
		`cannot "restart-chrome"`: RestartChrome{}, "not a session name": Ask{Session: "../x"},
	} {
		if err := Send(t.Context(), client, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	hurried, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for ctx, want := range map[context.Context]bool{t.Context(): false, hurried: true} {
		if status, err := client.Status(ctx); err != nil || status.Ready != want {
			t.Errorf("the agent saw a deadline: %v, %v; want %v", status.Ready, err, want)
		}
	}
}

func TestOnlyAnAbsentAgentIsUnreachable(t *testing.T) {
	client, stop := serveEcho(t)
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := client.Status(expired); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("out of time: %v", err)
	}
	stop()
	if _, err := client.Status(t.Context()); !errors.Is(err, ErrUnreachable) {
		t.Errorf("stopped: %v", err)
	}
}
