package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/runner"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
)

const (
	openTimeout    = 15 * time.Second // a page has to load too
	defaultMaxWait = 10 * time.Minute

	// turnVariable tells a gate that is run by another's command whose turn it is within.
	turnVariable = "TABWARDEN_TURN"
)

const gate0Help = `Prove that this is the right Chrome, with a live page of a Claude group in front

Exits 0 on a pass and 1 on anything else. Every run is recorded.

With COMMAND, the gate holds while it runs, and it is killed if the gate breaks. It finds
TABWARDEN_ENDPOINT and TABWARDEN_TAB in its environment, and its exit code is the run's.`

// gate0Flags keeps as text what may be mistyped, so that the flags after a mistake still label its record.
type gate0Flags struct {
	request                        gate0.Request
	tab, timeout, maxWait, maxHold string
}

func (c *cli) gate0() *cobra.Command {
	var f gate0Flags
	cmd := c.withJSON(c.withSession("accept only this session's group", c.command("gate0 [-- COMMAND...]", gate0Help,
		"tabwarden gate0 --session poster --open https://example.com/compose -- ./publish\ntabwarden gate0 --title Threads --phase post || exit",
		cobra.ArbitraryArgs, nil)))
	// An unset variable in a script is just the kind of failure that the record must show.
	refuse := func(cmd *cobra.Command, mistake error) error {
		if err := c.findHome(); err != nil {
			return misuse{errors.Join(mistake, err)}
		}
		request := gate0.Request{Session: c.session, Profile: c.profile, Phase: f.request.Phase, Background: f.request.Background, Mistake: mistake}
		if verdict := runner.Run(cmd.Context(), c.home, c.agent, request); verdict.Reason != proof.Misuse {
			say("tabwarden: %s", verdict.Message)
		}
		return misuse{mistake}
	}
	cmd.SetFlagErrorFunc(refuse)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		if err := f.read(cmd, c.session, command); err != nil {
			return refuse(cmd, err)
		}
		c.started = true
		if err := c.findHome(); err != nil {
			return err
		}
		if err := c.checkProfile(cmd); err != nil {
			return refuse(cmd, err)
		}
		f.request.Profile = c.profile
		if c.profile != "" && f.request.Open != "" {
			f.request.Session = c.ownSession()
		}
		return c.runGate0(cmd.Context(), f.request, command)
	}

	flags := cmd.Flags()
	flags.StringVar(&f.request.Open, "open", "", "open this address in a new tab, and prove that tab")
	flags.StringVar(&f.request.Title, "title", "", "the tab's title must contain this")
	flags.StringVar(&f.request.URL, "url", "", "the tab must be at this address")
	flags.StringVar(&f.tab, "tab", "", "the tab must have this `id`")
	flags.StringVar(&f.request.Phase, "phase", "", "a label for the record")
	flags.BoolVar(&f.request.Background, "background", false, "prove the tab without showing it")
	flags.BoolVar(&f.request.NoRecover, "no-recover", false, "change nothing on screen")
	flags.StringVar(&f.timeout, "timeout", "", "the `duration` that the proof may take (default 5s, or 15s with --open)")
	flags.StringVar(&f.maxWait, "max-wait", "", "a further `duration` to wait for a turn at the front, and a pause in typing (default 10m with COMMAND and no --timeout)")
	flags.StringVar(&f.maxHold, "max-hold", "", "the `duration` that COMMAND may take (default 10m)")
	return cmd
}

// read completes the request, or finds the mistake in the command line.
func (f *gate0Flags) read(cmd *cobra.Command, session string, command []string) (err error) {
	r, given := &f.request, cmd.Flags().Changed
	// A script's empty variable must not turn into a weaker check.
	for _, name := range []string{"open", "title", "url", "tab"} {
		if given(name) && cmd.Flag(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	r.Session, r.Within, r.Terminal = session, os.Getenv(turnVariable), hasTerminal()
	if given("session") {
		err = model.CheckName(session)
	}
	if err == nil && given("tab") {
		r.Tab, err = parseTab(f.tab)
	}
	if err == nil && given("open") {
		r.Timeout = openTimeout
		_, err = gate0.Openable(r.Open)
	}
	if len(command) > 0 && !given("timeout") {
		r.MaxWait = defaultMaxWait
	}
	duration := func(name string, value *time.Duration) (err error) {
		text := cmd.Flag(name).Value.String()
		if !given(name) {
			return nil
		}
		*value, err = time.ParseDuration(text)
		if err != nil || *value <= 0 || *value > 366*24*time.Hour {
			return fmt.Errorf("--%s is %q: give a time above 0 and within a year, with its unit, such as 5s or 10m", name, text)
		}
		return nil
	}
	return cmp.Or(err, duration("timeout", &r.Timeout), duration("max-wait", &r.MaxWait), duration("max-hold", &r.MaxHold), f.conflict(cmd, command))
}

func (f *gate0Flags) conflict(cmd *cobra.Command, command []string) error {
	switch r, dash := f.request, cmd.ArgsLenAtDash(); {
	case len(command) > 0 && dash != 0:
		return fmt.Errorf("%q is neither a flag nor after `--`: see whether a flag before it has lost its value", command[0])
	case dash == 0 && (len(command) == 0 || command[0] == ""):
		return errors.New("there is no command after `--`: give one, or leave that out")
	case r.MaxHold != 0 && len(command) == 0:
		return errors.New("--max-hold limits a command: give one after `--`")
	case r.Open != "" && r.Tab != 0:
		return errors.New("--open makes the tab to prove: leave out --tab")
	case r.Open != "" && r.NoRecover && !r.Background:
		return errors.New("--open has to bring its tab forward: leave out --no-recover, or use --background")
	}
	return nil
}

func (c *cli) runGate0(ctx context.Context, request gate0.Request, command []string) error {
	if len(command) > 0 {
		request.Work = func(gate context.Context, held gate0.Held) (int, error) { return c.runHeld(ctx, gate, held, command) }
	}
	verdict := runner.Run(ctx, c.home, c.agent, request)
	if len(command) > 0 && !c.json {
		say("%s", verdict) // The command's output is the result.
	} else if err := c.report(verdict, func(w io.Writer) { row(w, verdict) }); err != nil {
		return err
	}
	if verdict.Outcome() == proof.JobFailed {
		return exit(verdict.Command.ExitCode)
	}
	return answer(verdict.Pass, nil)
}

// runHeld runs a command as a client of the held tab's session.
func (c *cli) runHeld(ctx, gate context.Context, held gate0.Held, command []string) (int, error) {
	session := cmp.Or(held.Tab.Session(), model.DefaultSession)
	c.profile = held.Profile
	endpoint, _, err := c.endpointOf(session)
	if err != nil {
		return 0, err
	}
	cmd, closePort, err := clientCommand(command, session, endpoint)
	if err != nil {
		return 0, err
	}
	defer closePort()
	cmd.Env = append(cmd.Env, "TABWARDEN_TAB="+strconv.Itoa(held.Tab.ID), "TABWARDEN_TARGET="+held.Tab.Target)
	if held.Turn != "" {
		cmd.Env = append(cmd.Env, turnVariable+"="+held.Turn)
	}
	drain, err := copyStderr(cmd, held.Stderr)
	if err != nil {
		return 0, err
	}
	defer drain()
	return exitCodeOf(cmd, runInGroup(ctx, gate, cmd))
}
