package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// machineModel is a machine on which tabwarden works, apart from one fault.
type machineModel struct {
	fault   string
	onMac   bool
	cleaned bool

	mu          sync.Mutex // The keyboard is watched while a client acts.
	lastPID     int
	agent       int
	chrome      int
	tabs        []*modelTab
	front       *modelTab
	record      []verdict
	unloaded    bool      // the profile, and the extension with it
	stolenUntil time.Time // when Chrome gives the keyboard back
	installed   bool
	respawnAt   time.Time
}

type modelTab struct {
	name, owner string
	clicks      int
}

func (m *machineModel) has(fault string) bool { return m.fault == fault }

func (m *machineModel) failsIf(fault string) error {
	if m.has(fault) {
		return errors.New(fault)
	}
	return nil
}

func (m *machineModel) newPID() int {
	m.lastPID++
	return m.lastPID
}

func (m *machineModel) startAgent() error {
	if m.agent == 0 {
		m.agent = m.newPID()
	}
	if m.chrome == 0 && !m.has("no Chrome is installed") {
		m.chrome = m.newPID()
	}
	return nil
}

func (m *machineModel) agentEnded() error { return m.failsIf("the agent crashes") }

func (m *machineModel) killAgent(context.Context) error {
	m.agent = 0
	switch {
	case m.has("Chrome dies with the agent") && !m.installed, m.has("Chrome dies with the job") && m.installed:
		m.chrome = 0
	case m.has("a new agent forgets owners") && !m.installed:
		m.disown()
	}
	if m.installed && !m.has("the job is not kept alive") {
		m.respawnAt = time.Now().Add(10 * time.Second)
	}
	return nil
}

func (m *machineModel) disown() {
	for _, tab := range m.tabs {
		tab.owner = thePerson
	}
}

func (m *machineModel) quitAgent(context.Context) error {
	m.agent = 0
	if m.installed && m.has("Quit is undone") {
		m.respawnAt = time.Now().Add(10 * time.Second)
	}
	return nil
}

func (m *machineModel) chromePID() int {
	if m.has("the agent drives another Chrome") {
		return 0
	}
	return m.chrome
}

func (m *machineModel) chromePorts(context.Context) ([]int, error) {
	if m.has("Chrome has a port") {
		return []int{9222}, nil
	}
	return nil, nil
}

func (m *machineModel) killChrome(context.Context) error {
	switch m.fault {
	case "Chrome is not replaced":
		return nil
	case "a crash loses tabs":
		m.tabs = nil
	case "a crash doubles tabs":
		m.tabs = append(m.tabs, m.tabs...)
	case "a crash loses owners":
		m.disown()
	}
	m.chrome = m.newPID()
	return nil
}

func (m *machineModel) quitChrome(context.Context) error {
	m.chrome, m.unloaded = 0, false
	return nil
}

func (m *machineModel) leaveChrome(context.Context) error {
	if m.has("there is no desktop") {
		return notTried(m.fault)
	}
	m.stolenUntil = time.Time{}
	return nil
}

func (m *machineModel) keyboardPID() (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.stolenUntil) {
		return m.chrome, nil
	}
	return -1, m.failsIf("the desktop goes away")
}

func (m *machineModel) logs() []string { return []string{"agent.log: a line"} }

func (m *machineModel) cleanUp(ctx context.Context) error {
	m.cleaned = ctx.Err() == nil
	return m.failsIf("a process is left")
}

func (m *machineModel) command(ctx context.Context, result any, args ...string) error {
	if !m.respawnAt.IsZero() && time.Now().After(m.respawnAt) {
		m.respawnAt = time.Time{}
		_ = m.startAgent()
	}
	switch args[0] {
	case "status":
		*result.(*model.Status) = m.status()
	case "tabs":
		for _, t := range m.tabs {
			*result.(*[]tab) = append(*result.(*[]tab), tab{t.owner, "http://127.0.0.1" + pagePath + t.name, t == m.front})
		}
	case "gate0":
		*result.(*verdict) = m.gate0(args[slices.Index(args, "--title")+1], !slices.Contains(args, "--no-recover"))
	case "verdicts":
		*result.(*[]verdict) = m.record
	}
	return ctx.Err()
}

func (m *machineModel) status() (s model.Status) {
	switch {
	case m.agent == 0:
		s.Problems = []health.Problem{health.AgentDown.With()}
		return s
	case m.chrome == 0:
		s.Problems = []health.Problem{health.ChromeNotFound.With(m.fault)}
		return s
	case m.unloaded || m.has("the extension will not load"):
		s.Problems = []health.Problem{health.ExtensionMissing.With()}
	}
	s.Ready, s.Agent.PID, s.Chrome = s.Problems == nil, m.agent, model.Chrome{State: "running", PID: m.chrome, Version: "156.0.1.2"}
	return s
}

func (m *machineModel) gate0(title string, search bool) verdict {
	if search && !m.has("the gate passes on hope") {
		m.front = m.tab(title)
	}
	v := verdict{Reason: "front_tab_not_owned"}
	if search && !m.has("the gate never passes") || m.has("the gate always passes") {
		v = verdict{Pass: true, Reason: "ok"}
	}
	if v.Pass || !m.has("failures are not recorded") {
		m.record = slices.Insert(m.record, 0, v)
	}
	return v
}

func (m *machineModel) tab(name string) *modelTab {
	if i := slices.IndexFunc(m.tabs, func(t *modelTab) bool { return t.name == name }); i >= 0 {
		return m.tabs[i]
	}
	return nil
}

// modelBrowser is a connection of one owner's. A page's id is its name.
type modelBrowser struct {
	*machineModel
	owner string
}

func (m *machineModel) client(_ context.Context, session string) (browser, error) {
	return modelBrowser{m, session}, nil
}

func (m *machineModel) person(context.Context) (browser, error) {
	return modelBrowser{m, thePerson}, nil
}

func (b modelBrowser) reaches(t *modelTab, verb string) bool {
	switch {
	case t == nil:
		return false
	case b.owner == thePerson:
		return true
	case t.owner == b.owner:
		return !b.has("no client may "+verb) || t.name != "isolation"
	}
	return b.has(fmt.Sprintf("clients may %s tabs of %s", verb, describe(t.owner)))
}

func (b modelBrowser) open(_ context.Context, name string) (string, error) {
	t := &modelTab{name: name, owner: b.owner}
	if b.has("tabs are not grouped") {
		t.owner = thePerson
	}
	b.tabs = append(b.tabs, t)
	if b.owner == thePerson {
		b.front = t
	} else if b.has("new tabs take the keyboard") {
		b.steal(50 * time.Millisecond)
	}
	return name, nil
}

func (m *machineModel) steal(length time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stolenUntil = time.Now().Add(length)
}

func (b modelBrowser) pages(context.Context) (map[string]string, error) {
	pages := map[string]string{}
	for _, t := range b.tabs {
		if b.reaches(t, "list") && (!b.has("restored tabs reach no client") || t.name != "chrome-killed") {
			pages[t.name] = t.name
		}
	}
	return pages, nil
}

func (b modelBrowser) click(ctx context.Context, page, element string) (int, error) {
	t := b.tab(page)
	if !b.reaches(t, "click") {
		return 0, errors.New("no such target")
	}
	took := 50 * time.Millisecond
	switch {
	case b.has("every click hangs"), b.has("background tabs never draw") && page == "clicks":
		took = time.Hour
	case b.has("background tabs are throttled"):
		took = 1200 * time.Millisecond
	case b.has("a click brings its tab forward") && page == "clicks":
		b.front = t
	}
	if !b.has("clicks are lost") {
		t.clicks++
	}
	if element != plainButton {
		b.openPopup(popupName(page, element))
	}
	return t.clicks, pause(ctx, took)
}

func (b modelBrowser) openPopup(name string) {
	popup := &modelTab{name: name, owner: b.owner}
	b.tabs = append(b.tabs, popup)
	byScript := strings.HasSuffix(name, popupButton)
	switch {
	case b.has("popups are the person's") && strings.HasPrefix(name, "popups"):
		popup.owner = thePerson
	case b.has("popups come forward"):
		b.front = popup
	case b.has("the keyboard is not given back") && byScript:
		b.steal(time.Hour)
	case byScript || b.has("links take the keyboard"):
		b.steal(100 * time.Millisecond)
	}
}

func (b modelBrowser) close(_ context.Context, page string) error {
	if !b.reaches(b.tab(page), "close") || b.owner == thePerson && b.has("tabs will not close") {
		return errors.New("no such target")
	}
	b.tabs = slices.DeleteFunc(b.tabs, func(t *modelTab) bool { return t.name == page })
	if len(b.tabs) == 0 {
		b.unloaded = b.has("the profile is unloaded")
		if !b.onMac || b.has("Chrome is restarted for a window") {
			b.chrome = b.newPID()
		}
	}
	return nil
}

func (m *machineModel) job() job { return m }

func (m *machineModel) Install(context.Context) error {
	if m.has("nobody is logged in") {
		return errors.New(m.fault)
	}
	m.installed = true
	return m.startAgent()
}

func (m *machineModel) Installed() bool { return m.installed }

func (m *machineModel) VerifySignature(context.Context) error {
	if !m.onMac {
		return errors.ErrUnsupported
	}
	return m.failsIf("the seal is broken")
}

func (m *machineModel) Start(context.Context) error { return m.startAgent() }

func (m *machineModel) Restart(context.Context) error {
	if !m.has("restart does nothing") {
		m.agent = 0
	}
	return m.startAgent()
}

func (m *machineModel) Uninstall(context.Context) error {
	m.installed = m.has("uninstall leaves its file")
	if !m.has("uninstall leaves the agent") {
		m.agent = 0
	}
	if m.has("uninstall ends Chrome") {
		m.chrome = 0
	}
	return nil
}
