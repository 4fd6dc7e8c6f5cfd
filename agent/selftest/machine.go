package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabwarden/agent/model"
)

// machine is all that the checks act on.
type machine interface {
	// command runs tabwarden with --json and decodes what it prints, even if it exits with "no".
	command(ctx context.Context, result any, args ...string) error
	startAgent() error
	// agentEnded says how the agent that startAgent started has ended, if it has.
	agentEnded() error
	killAgent(ctx context.Context) error
	quitAgent(ctx context.Context) error

	// chromePID is the process that is proven to hold the throwaway profile, or 0.
	chromePID() int
	chromePorts(ctx context.Context) ([]int, error)
	killChrome(ctx context.Context) error
	quitChrome(ctx context.Context) error

	// client connects as a session, and person with the run of every tab, until ctx ends.
	client(ctx context.Context, session string) (browser, error)
	person(ctx context.Context) (browser, error)

	// leaveChrome gives the keyboard to another app, and keyboardPID says which process has it.
	leaveChrome(ctx context.Context) error
	keyboardPID() (int, error)

	job() job
	logs() []string
	cleanUp(ctx context.Context) error
}

// browser is a DevTools connection. It knows a page of the test site by its name.
type browser interface {
	// open loads a page in a new tab, asking for the front as clients do, and returns its target's id.
	open(ctx context.Context, name string) (string, error)
	// pages gives the name of each page, or else its address, by its target's id.
	pages(ctx context.Context) (map[string]string, error)
	// click clicks an element with the mouse, and returns how many clicks the page has had.
	click(ctx context.Context, page, element string) (int, error)
	close(ctx context.Context, page string) error
}

// job is the trial service.
type job interface {
	Install(ctx context.Context) error
	Installed() bool
	VerifySignature(ctx context.Context) error
	Start(ctx context.Context) error
	Restart(ctx context.Context) error
	Uninstall(ctx context.Context) error
}

// The owners of tabs.
const (
	thePerson    = ""
	session      = "selftest"
	otherSession = "other"
)

func (t *trial) status(ctx context.Context) (status model.Status, err error) {
	err = t.command(ctx, &status, "status")
	return status, err
}

// await waits for a status that is good, and otherwise says what the last one was.
func (t *trial) await(ctx context.Context, good func(model.Status) bool) (status model.Status, err error) {
	err = eventually(ctx, func() error {
		if err := t.agentEnded(); err != nil {
			return final{err}
		}
		status, err = t.status(ctx)
		if err != nil || good(status) {
			return err
		}
		return explain(status)
	})
	return status, err
}

func isReady(s model.Status) bool { return s.Ready }

// hopeless are the problems that the agent cannot get over by itself.
var hopeless = []string{"bad_config", "chrome_not_found", "chrome_too_old", "chrome_crash_loop"}

func explain(s model.Status) error {
	if len(s.Problems) == 0 {
		return fmt.Errorf("the state of Chrome (process %d) is %s, and that of the extension is %s", s.Chrome.PID, s.Chrome.State, s.Extension.State)
	}
	var texts []string
	for _, p := range s.Problems {
		if slices.Contains(hopeless, p.Code) {
			return final{fmt.Errorf("%s: %s %s", p.Code, p.Message, p.Fix)}
		}
		texts = append(texts, p.Code+": "+p.Message)
	}
	return errors.New(strings.Join(texts, " "))
}

// tab is a line of `tabwarden tabs`.
type tab struct {
	Session string `json:"session"`
	URL     string `json:"url"`
	Active  bool   `json:"active"`
}

// findTab returns the one tab that shows a page, once it is its owner's.
func (t *trial) findTab(ctx context.Context, name, owner string) (found tab, err error) {
	err = eventually(ctx, func() error {
		found, err = t.lookForTab(ctx, name, owner)
		return err
	})
	return found, err
}

func (t *trial) lookForTab(ctx context.Context, name, owner string) (tab, error) {
	var tabs []tab
	if err := t.command(ctx, &tabs, "tabs"); err != nil {
		return tab{}, err
	}
	tabs = slices.DeleteFunc(tabs, func(tab tab) bool { return pageName(tab.URL) != name })
	switch {
	case len(tabs) != 1:
		return tab{}, fmt.Errorf("%d tabs show the page %q, which should have one", len(tabs), name)
	case tabs[0].Session != owner:
		return tab{}, fmt.Errorf("the tab %q belongs to %s, not to %s", name, describe(tabs[0].Session), describe(owner))
	}
	return tabs[0], nil
}

func describe(owner string) string {
	if owner == thePerson {
		return "the person"
	}
	return fmt.Sprintf("session %q", owner)
}

// page is an open page, with the connection that opened it.
type page struct {
	browser
	id, name, owner string
}

func (t *trial) connect(ctx context.Context, owner string) (browser, error) {
	if owner == thePerson {
		return t.person(ctx)
	}
	return t.client(ctx, owner)
}

// open has a session or the person open a page.
func (t *trial) open(ctx context.Context, owner, name string) (p page, err error) {
	p.name, p.owner = name, owner
	if p.browser, err = t.connect(ctx, owner); err == nil {
		p.id, err = p.open(ctx, name)
	}
	if err != nil {
		return p, fmt.Errorf("%s cannot open a tab: %w", describe(owner), err)
	}
	_, err = t.findTab(ctx, name, owner)
	return p, err
}

// openPair opens a session's page, and then one of the person's in front of it.
func (t *trial) openPair(ctx context.Context, name string) (sessions, persons page, err error) {
	if sessions, err = t.open(ctx, session, name); err == nil {
		persons, err = t.open(ctx, thePerson, name+"-yours")
	}
	return sessions, persons, err
}

// inPlace waits until each page has one tab, which is its owner's.
func (t *trial) inPlace(ctx context.Context, pages ...page) error {
	for _, p := range pages {
		if _, err := t.findTab(ctx, p.name, p.owner); err != nil {
			return err
		}
	}
	return nil
}
