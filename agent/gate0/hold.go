package gate0

import (
	"context"
	"errors"
	"io"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

// silence is how long a hold outlasts an agent or a Chrome that has stopped answering.
const silence = 4 * time.Second

// Work is what a worker does under a gate that holds. It must stop at once when gate ends. An
// error means that it never began.
type Work func(gate context.Context, held Held) (exitCode int, err error)

// Held is what a gate holds for its work.
type Held struct {
	Tab     model.Tab
	Turn    string    // names the run's turn at the front, or is "" if it took none
	Stderr  io.Writer // The verdict of work that fails keeps the end of this.
	Profile string    // as in the verdict
}

// hold does the request's work, and stops it if the gate breaks. A run that is cancelled meanwhile
// goes on watching until the work has wound up.
func (r *run) hold(ctx context.Context) finding {
	limit := r.req.maxHold()
	if noted := r.extend(ctx, "as its command ran, and the command with it", time.Now().Add(limit+silence+endTimeout)); !noted.ok() {
		return noted
	}
	if ctx.Err() != nil {
		return r.blame(ctx, ctx.Err())
	}
	r.held, _ = r.facts.Strip.Tab(r.judged.ID)
	gate, stop := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer stop()
	watched := make(chan finding, 1)
	go func() {
		defer stop()
		outcome := allWell
		for outcome.ok() && gate.Err() == nil {
			outcome = r.watch(gate, true)
		}
		watched <- outcome
	}()

	start := time.Now()
	var stderr tail
	code, err := r.req.Work(gate, Held{r.held, r.turn, &stderr, r.req.Profile})
	command, ended := &proof.Command{ExitCode: code, DurationMS: time.Since(start).Milliseconds(), Stopped: gate.Err() != nil}, gate.Err()
	stop()
	outcome := <-watched
	if err != nil {
		return fault(proof.CommandNotRun, err.Error())
	}
	if code != 0 {
		command.Stderr = stderr.String()
	}
	r.verdict.Command = command
	switch {
	case errors.Is(ended, context.DeadlineExceeded):
		outcome = found(proof.HoldTooLong, "the command ran for %s, which is the limit: raise --max-hold", limit)
	case outcome.ok() && ctx.Err() != nil:
		return found(proof.Interrupted, "the run was cancelled as its command ran, and the command exited %d", code)
	case outcome.ok(): // A break in the command's last moment has not been heard of yet.
		outcome = r.watch(context.WithoutCancel(ctx), false)
	}
	switch {
	case outcome.ok():
		return found(proof.OK, "held %s for %s, and the command exited %d", r.judged.Place(), time.Duration(command.DurationMS)*time.Millisecond, code)
	case command.Stopped:
		outcome.message = "the command was stopped: " + outcome.message
	default:
		outcome.message = "the gate broke as the command ended: " + outcome.message
	}
	return outcome
}

// watch judges the hold once more. It finds nothing wrong if gate ends first.
func (r *run) watch(gate context.Context, patient bool) finding {
	// The look must not get the gate's deadline. With too little time, it would blame Chrome.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(gate), silence)
	defer cancel()
	defer context.AfterFunc(gate, cancel)()
	facts, err := await(ctx, func() (Facts, error) { return r.lease.Watch(ctx, r.held.ID, patient) })
	var (
		outcome finding
		front   *proof.Tab
	)
	switch {
	case err == nil:
		outcome, front = checkHold(facts, r.want, r.held, r.req.Background)
	case gate.Err() != nil:
		return allWell
	case ctx.Err() != nil:
		outcome = found(proof.Timeout, "the agent was silent for %s: run `tabwarden doctor`", silence)
	default:
		outcome = r.blame(ctx, err)
	}
	if !outcome.ok() {
		r.attempts = append(r.attempts, proof.Attempt{Reason: outcome.reason, Tab: front})
	}
	return outcome
}

// checkHold judges a gate that has passed. The page is now the work's business, and may go
// anywhere. It returns the tab that has taken the front, if one has.
func checkHold(facts Facts, want target, held model.Tab, background bool) (finding, *proof.Tab) {
	if setting := checkSetting(facts, held.Session()); !setting.ok() {
		return setting, nil
	}
	tab, open := facts.Strip.Tab(held.ID)
	front, _ := facts.Strip.Front()
	switch {
	case !open:
		return found(proof.TabTaken, "its tab was closed"), nil
	case !want.owns(tab) || tab.Session() != held.Session():
		return found(proof.TabTaken, "its tab was taken out of its group"), nil
	case background:
		return allWell, nil
	case facts.Covered:
		return found(proof.ForeignWindow, "an incognito window or another profile's may have taken the front"), nil
	case front.ID != held.ID && !facts.Lent:
		taker := want.describe(facts.Strip, front)
		return found(proof.FrontTaken, "another tab (%s) took the front", taker.Place()), taker
	}
	return allWell, nil
}
