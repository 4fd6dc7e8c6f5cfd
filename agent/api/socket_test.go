package api

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
)

// echo is an agent that says what it was asked.
type echo struct{}

func (echo) Status(ctx context.Context) (model.Status, error) {
	_, hurried := ctx.Deadline()
	return model.Status{Ready: hurried}, nil
}

func (echo) Look(context.Context) (gate0.Facts, error) { return gate0.Facts{}, errors.New("no facts") }

func (echo) Do(_ context.Context, action Action) (Result, error) {
	return Result{Done: []string{string(action.Verb), action.Message}}, nil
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
		_ = Serve(ctx, listener, echo{})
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
	if result, err := client.Do(t.Context(), Action{Verb: AskPerson, Message: "help"}); strings.Join(result.Done, " ") != "ask help" {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := client.Do(t.Context(), Action{Verb: AskPerson, Message: strings.Repeat("x", maxRequest)}); err == nil {
		t.Error("an oversized action was taken")
	}
	if _, err := client.Look(t.Context()); err == nil || err.Error() != "no facts" {
		t.Errorf("got %v", err)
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
