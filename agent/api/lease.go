package api

import (
	"context"
	"iter"
	"sync"
	"time"

	"tabwarden/agent/gate0"
)

// Lessor is an Agent that shares the front among runs of Gate 0.
type Lessor interface {
	// Lease begins a lease within the turn with this name, if there is one, and yields its name. The
	// lease lasts as long as the stream, so a run that is killed gives up all that it had.
	Lease(ctx context.Context, within string) iter.Seq2[string, error]
	Step(ctx context.Context, step Step) (StepResult, error)
}

// Step is one call of a gate0.Lease, with its arguments.
type Step struct {
	Lease   string        `json:"lease"`
	Verb    StepVerb      `json:"verb"`
	Session string        `json:"session,omitempty"`
	URL     string        `json:"url,omitempty"`
	Tab     int           `json:"tab,omitempty"`
	Wait    time.Duration `json:"wait,omitempty"`
	Keep    time.Duration `json:"keep,omitempty"`
	Patient bool          `json:"patient,omitempty"`
	Undo    bool          `json:"undo,omitempty"`
}

// StepVerb names a method of gate0.Lease.
type StepVerb string

// The verbs of a Step.
const (
	StepOpen     StepVerb = "open"
	StepLoad     StepVerb = "load"
	StepTakeTurn StepVerb = "take-turn"
	StepActivate StepVerb = "activate"
	StepWatch    StepVerb = "watch"
	StepEnd      StepVerb = "end"
)

// StepResult is what a Step returns.
type StepResult struct {
	Tab     int            `json:"tab,omitempty"`
	Facts   gate0.Facts    `json:"facts,omitzero"`
	Failure *gate0.Failure `json:"failure,omitempty"`
}

// Lease is a gate0.Lease on the agent. It begins only when it is needed, which for most runs is never.
type Lease struct {
	client Client
	within string
	life   context.Context
	close  func()

	mu   sync.Mutex
	name string
}

// Lease returns a lease, which the caller must close. See Lessor for within.
func (c Client) Lease(within string) *Lease {
	life, end := context.WithCancel(context.Background())
	return &Lease{client: c, within: within, life: life, close: end}
}

// Close hangs up. The agent undoes a lease that has not been ended.
func (l *Lease) Close() { l.close() }

func (l *Lease) begin(ctx context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.name != "" {
		return l.name, nil
	}
	defer context.AfterFunc(ctx, l.close)()
	next, stop := iter.Pull2(follow[string](l.life, l.client, "lease", l.within))
	name, err, _ := next()
	context.AfterFunc(l.life, stop)
	l.name = name
	return name, err
}

func (l *Lease) step(ctx context.Context, step Step) (result StepResult, err error) {
	if step.Lease, err = l.begin(ctx); err != nil {
		return result, err
	}
	if result, err = post[StepResult](ctx, l.client, "lease/step", step); result.Failure != nil {
		return result, result.Failure
	}
	return result, err
}

func (l *Lease) do(ctx context.Context, step Step) error {
	_, err := l.step(ctx, step)
	return err
}

func (l *Lease) begun() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.name
}

// Look refuses the facts of an agent that does not check all that this release promises.
func (l *Lease) Look(ctx context.Context) (gate0.Facts, error) {
	facts, err := l.client.Look(ctx)
	if err == nil && facts.Edition < gate0.Edition {
		err = errOlderAgent
	}
	return facts, err
}

var errOlderAgent = &gate0.Failure{Reason: gate0.AgentUnreachable, Detail: "the agent is of an older release than this command: run `tabwarden restart`"}

// Open implements gate0.Lease.
func (l *Lease) Open(ctx context.Context, session, url string) (int, error) {
	result, err := l.step(ctx, Step{Verb: StepOpen, Session: session, URL: url})
	return result.Tab, err
}

// Load implements gate0.Lease.
func (l *Lease) Load(ctx context.Context, tab int) error {
	return l.do(ctx, Step{Verb: StepLoad, Tab: tab})
}

// TakeTurn implements gate0.Lease.
func (l *Lease) TakeTurn(ctx context.Context, wait, keep time.Duration) (string, error) {
	err := l.do(ctx, Step{Verb: StepTakeTurn, Wait: wait, Keep: keep})
	return l.begun(), err
}

// Activate implements gate0.Lease.
func (l *Lease) Activate(ctx context.Context, tab int) error {
	return l.do(ctx, Step{Verb: StepActivate, Tab: tab})
}

// Watch implements gate0.Lease.
func (l *Lease) Watch(ctx context.Context, tab int, patient bool) (gate0.Facts, error) {
	result, err := l.step(ctx, Step{Verb: StepWatch, Tab: tab, Patient: patient})
	return result.Facts, err
}

// End implements gate0.Lease.
func (l *Lease) End(ctx context.Context, undo bool) error {
	if l.begun() == "" {
		return nil
	}
	return l.do(ctx, Step{Verb: StepEnd, Undo: undo})
}
