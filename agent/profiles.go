package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/api/server"
	"tabwarden/agent/browser"
	"tabwarden/agent/browser/link"
	"tabwarden/agent/browser/logins"
	"tabwarden/agent/gateway"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	folder "tabwarden/chrome/profile"
)

// wiring is what it takes to make a profile's parts, and the profiles that have them.
type wiring struct {
	life     context.Context
	mode     browser.Mode
	headless bool
	wire     func(*profile) // adds what only a running agent has

	changing sync.Mutex // is held while a profile is added or removed
	wired    map[string]*profile
}

// profile is one Chrome's parts, with their life.
type profile struct {
	server.Profile
	*core
	services
	links link.Monitor

	unfollow func() // the settings
	stop     func() // once it has been started; Chrome keeps running
}

// wireProfiles adds what all profiles share, and has each get its own parts.
func (a *agent) wireProfiles() {
	a.wire = func(p *profile) {
		a.wireBrowser(p)
		a.wireSessions(p)
	}
	usual := a.wired[model.DefaultProfile]
	a.wire(usual)
	usual.Gateway.Route, a.gatewayPort.Handle = a.profiles.Admit, usual.Gateway.Serve
	a.asks.Handle(&a.mux)
	server.HandlePauses(&a.mux, a.settings, a.board.Now)
	api.Perform(&a.mux, func(_ context.Context, r api.OwnWindow) error {
		defer a.settings.Reload()
		return a.Home.SetOwnWindow(r.On)
	})
	a.run(a.loggingOut.Serve, func(ctx context.Context) { a.asks.Lender.Serve(ctx, a.anyReady) })
	publish(a, &a.gatewayPort.State)
}

// anyReady is the status, ready if any profile is. A yes must not outlast its work because another Chrome is stopped.
func (a *agent) anyReady() model.Status {
	status := a.board.Now()
	for _, p := range status.Profiles {
		status.Ready = status.Ready || p.Ready
	}
	return status
}

func (c *core) newProfile(name string) *profile {
	p, store := &profile{core: c, unfollow: func() {}}, c.settings
	p.Name, p.Gateway = name, &gateway.Gateway{}
	if name != model.DefaultProfile {
		store, p.unfollow = store.Of(name, func(settings.Reading) { p.Gateway.SetRules(c.rules.Get()) })
	}
	p.Browser = &browser.Browser{Home: store.Home, Mode: c.mode, Headless: c.headless, OnDemand: store != c.settings, Settings: store, Gateway: p.Gateway}
	p.Parts = []health.Part{p.Browser, health.Manual(p.Browser.TabProblems), &p.Gateway.Mover, health.Manual(p.Gateway.FenceProblems)}
	c.doctor.HandleChrome(c.life, &p.Profile)
	if c.wire != nil {
		c.wire(p)
	}
	return p
}

func (c *core) enlist(p *profile) {
	c.wired[p.Name] = p
	c.profiles.Add(&p.Profile)
	c.feed.Changed()
}

// loadProfiles makes the parts of the home's named profiles.
func (c *core) loadProfiles() {
	for _, name := range c.settings.Home.Profiles()[1:] {
		c.enlist(c.newProfile(name))
	}
}

// startProfiles returns the function that stops them, with those that have been added since.
func (c *core) startProfiles() (stop func()) {
	for _, p := range c.wired {
		p.start()
	}
	return func() {
		c.changing.Lock()
		defer c.changing.Unlock()
		for _, p := range c.wired {
			p.stop()
		}
	}
}

func (p *profile) start() {
	ctx, cancel := context.WithCancel(p.life)
	unlink := p.Browser.Start(p.links.Over(ctx))
	var running sync.WaitGroup
	for _, service := range p.services {
		running.Go(func() { service(ctx) })
	}
	p.stop = func() {
		cancel()
		running.Wait()
		unlink()
		p.Gateway.Private.Close()
		p.unfollow()
	}
}

func (c *core) addProfile(_ context.Context, r api.AddProfile) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	if err := config.CheckProfileName(r.Name); err != nil {
		return err
	}
	if c.wired[r.Name] != nil {
		return fmt.Errorf("there is a profile %q already: `tabwarden profile open %[1]s` shows it", r.Name)
	}
	var others []string
	for name := range c.wired {
		others = append(others, c.settings.Home.ProfileDir(name))
	}
	if err := folder.CreateBeside(c.settings.Home.ProfileDir(r.Name), others); err != nil {
		return err
	}
	p := c.newProfile(r.Name)
	p.start()
	c.enlist(p)
	return nil
}

func (c *core) removeProfile(_ context.Context, r api.RemoveProfile) (notes api.Notes, err error) {
	c.changing.Lock()
	defer c.changing.Unlock()
	if _, err := c.profiles.Named(r.Name); err != nil {
		return notes, err
	}
	p := c.wired[r.Name]
	if !p.Browser.OnDemand {
		return notes, errors.New("the default profile cannot be removed: `tabwarden adopt` replaces it")
	}
	for session := range p.Gateway.Clients() {
		return notes, fmt.Errorf("session %q is connected to profile %q: end its clients first", session, r.Name)
	}
	c.settings.Reload()
	c.profiles.Remove(&p.Profile) // Nothing may start it again.
	if err := p.Browser.Close(c.life); err != nil {
		c.enlist(p)
		return notes, err
	}
	err = p.Browser.Settings.EditState(func(state *config.State) { state.Stopped, state.SigningIn = false, false })
	p.stop()
	err = errors.Join(err, logins.KeeperOf(c.settings.Home, c.settings.Home.ProfileDir(r.Name)).Disown()) // A new profile of this name has lost nothing.
	delete(c.wired, r.Name)
	c.feed.Changed()
	for _, path := range []string{c.settings.Home.ProfileDir(r.Name), string(p.Browser.Home)} {
		if aside, failure := folder.MoveAside(path); failure == nil {
			notes.Done = append(notes.Done, fmt.Sprintf("Moved %s to %s", path, aside))
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return notes, err
}

// rounds returns a count that stands still if any profile's loop of checks does.
func (c *core) rounds() func() uint64 {
	var (
		rounds uint64
		last   map[*server.Profile]uint64
	)
	return func() uint64 {
		now := map[*server.Profile]uint64{}
		for _, p := range c.profiles.All() {
			if now[p] = p.Browser.Checks(); now[p] == last[p] {
				return rounds
			}
		}
		rounds, last = rounds+1, now
		return rounds
	}
}
