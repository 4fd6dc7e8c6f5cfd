// Package runner runs Gate 0 in a command, against the agent and the record.
package runner

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/gate0"
	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
	"tabwarden/agent/record/verdicts"
)

// Run runs Gate 0 against an agent, which may be down, and records the verdict in the home.
func Run(ctx context.Context, home config.Home, agent api.Client, request gate0.Request) proof.Verdict {
	settings, err := home.Config()
	request.Groups = settings.Gate0.Groups
	profile := request.Profile
	if err == nil && request.Mistake == nil {
		profile, err = join(ctx, home, settings, agent, request)
	}
	request.Profile = profile
	if profile == model.DefaultProfile {
		request.Profile = ""
	}
	if settings.Verdicts.Pictures {
		request.Camera = func(ctx context.Context, tab int) ([]byte, error) {
			result, err := api.Do(ctx, api.In(agent, profile), api.Screenshot{Tab: tab, JPEG: true})
			return result.Picture, err
		}
	}
	record := verdicts.At(home.Path(config.RecordFile))
	defer record.Close()
	life, hangUp := context.WithCancel(context.Background())
	defer hangUp() // The agent undoes a lease that has not been ended.
	return gate0.Run(ctx, &remoteLease{agent: agent, profile: profile, within: request.Within, configErr: err, life: life, hangUp: hangUp}, record, request)
}

// joinTimeout covers the start of a profile's Chrome, which is no part of the proof.
const joinTimeout = 25 * time.Second

// join names the run's profile, and has its Chrome started. An agent that does not answer is for the run to find.
func join(ctx context.Context, home config.Home, settings config.Config, agent api.Client, r gate0.Request) (string, error) {
	all := home.Profiles()
	profile, err := settings.Choose(r.OwnSession(), r.Profile, all)
	if err != nil || len(all) == 1 {
		return profile, err
	}
	timeout := joinTimeout
	if profile == model.DefaultProfile { // It needs no starting.
		timeout = time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	joined, err := api.Do(ctx, api.In(agent, r.Profile), api.Join{Session: r.OwnSession(), Follow: r.Open == ""})
	if ctx.Err() != nil || errors.Is(err, api.ErrUnreachable) {
		return profile, nil
	}
	return cmp.Or(joined, profile), err
}

// remoteLease is a Lease on the agent. It begins only when it is needed, which for most runs is never.
type remoteLease struct {
	agent     api.Client
	profile   string
	within    string
	configErr error
	life      context.Context
	hangUp    func()
	name      atomic.Value // a string, once it has begun
}

// begin is not overlapped by a later call, as its failure or lateness ends the run.
func (l *remoteLease) begin(ctx context.Context) (string, error) {
	if name := l.begun(); name != "" {
		return name, nil
	}
	defer context.AfterFunc(ctx, l.hangUp)()
	next, stop := iter.Pull2(api.Follow[string](l.life, l.agent, gate0.LeaseRoute, gate0.NewLease{Within: l.within, Profile: l.profile}))
	name, err, _ := next()
	context.AfterFunc(l.life, stop)
	l.name.Store(name)
	return name, err
}

func (l *remoteLease) caller() api.Caller { return api.In(l.agent, l.profile) }

func (l *remoteLease) begun() string {
	name, _ := l.name.Load().(string)
	return name
}

// step begins the lease if need be, and makes a request in its name.
func (l *remoteLease) step(ctx context.Context, request func(name string) (gate0.Step, error)) (gate0.Step, error) {
	name, err := l.begin(ctx)
	if err != nil {
		return gate0.Step{}, err
	}
	step, err := request(name)
	if step.Failure != nil {
		return step, step.Failure
	}
	return step, err
}

func (l *remoteLease) Look(ctx context.Context) (gate0.Facts, error) {
	if l.configErr != nil {
		return gate0.Facts{}, &proof.Failure{Reason: proof.BadConfig, Detail: l.configErr.Error()}
	}
	return api.Do(ctx, l.caller(), gate0.Look{})
}

func (l *remoteLease) Open(ctx context.Context, session, url string) (int, error) {
	step, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseOpen{Lease: name, Session: session, URL: url})
	})
	return step.Tab, err
}

func (l *remoteLease) Load(ctx context.Context, tab int) error {
	_, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseLoad{Lease: name, Tab: tab})
	})
	return err
}

func (l *remoteLease) HasSignInForm(ctx context.Context, tab int) (bool, error) {
	step, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseHasSignInForm{Lease: name, Tab: tab})
	})
	return step.Yes, err
}

func (l *remoteLease) TakeTurn(ctx context.Context, turn gate0.Turn) (string, error) {
	_, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseTakeTurn{Lease: name, Turn: turn})
	})
	return l.begun(), err
}

func (l *remoteLease) Activate(ctx context.Context, tab int) error {
	_, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseActivate{Lease: name, Tab: tab})
	})
	return err
}

func (l *remoteLease) Watch(ctx context.Context, tab int, patient bool) (gate0.Facts, error) {
	step, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseWatch{Lease: name, Tab: tab, Patient: patient})
	})
	return step.Facts, err
}

func (l *remoteLease) End(ctx context.Context, undo bool) error {
	if l.begun() == "" {
		return nil
	}
	_, err := l.step(ctx, func(name string) (gate0.Step, error) {
		return api.Do(ctx, l.caller(), gate0.LeaseEnd{Lease: name, Undo: undo})
	})
	return err
}
