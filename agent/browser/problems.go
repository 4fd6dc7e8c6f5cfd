package browser

import (
	"fmt"
	"net/url"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/plain"
	"tabwarden/chrome/profile"
)

// TabProblems are those of the tabs: a session that is full, or a page that floods Chrome.
func (b *Browser) TabProblems() []health.Problem {
	seen := b.Snapshot.Get()
	if seen.Tabs == nil {
		return nil
	}
	return append(fullSessions(seen.Strip, b.Settings.Current.Get().Config.Sessions.MaxTabs), floodProblems(seen.Strip)...)
}

func fullSessions(strip model.Strip, maxTabs int) (problems []health.Problem) {
	if len(strip.Tabs) < maxTabs {
		return nil
	}
	for _, session := range strip.Sessions() {
		if tabs := len(strip.Of(session)); tabs >= maxTabs {
			problems = append(problems, health.SessionFull.With(session, tabs))
		}
	}
	return problems
}

func floodProblems(strip model.Strip) (problems []health.Problem) {
	for _, tab := range strip.Tabs {
		if tab.Flooding {
			problems = append(problems, health.PageFlooding.With(tab.ID, whoseAndWhere(tab)))
		}
	}
	return problems
}

// whoseAndWhere says nothing of a tab of the person's, since problems reach chats and webhooks.
func whoseAndWhere(tab model.Tab) string {
	if tab.Session() == "" {
		return "one of yours"
	}
	if address, err := url.Parse(tab.URL); err == nil && address.Host != "" {
		return fmt.Sprintf("of session %q at %s", tab.Session(), plain.Line(address.Host, 100))
	}
	return fmt.Sprintf("of session %q", tab.Session())
}

// Advice lists what is worth knowing about Chrome, but is no problem.
func Advice(settings config.Config, chrome model.Chrome) (advice []string) {
	if chrome.Update != "" {
		advice = append(advice, fmt.Sprintf("Chrome %s is installed, but %s still runs. Run `tabwarden chrome restart`, or set restart_when_updated under [agent].",
			chrome.Update, chrome.Version))
	}
	if port := settings.Chrome.DebugPort; port != 0 {
		advice = append(advice, fmt.Sprintf("debug_port opens port %d with no password: any program of any user on this machine can read your tabs and use your logins. "+
			"Delete it from config.toml, and give clients `tabwarden exec -- COMMAND {port}`.", port))
	}
	if settings.Chrome.Profile != "" && profile.Plain(settings.Chrome.Profile) {
		advice = append(advice, "The shared Chrome looks like any other. Give it a colour: open a new tab in it and choose Customize Chrome.")
	}
	return advice
}
