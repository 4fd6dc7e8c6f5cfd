package agent

import (
	"fmt"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/chrome/profile"
)

// Advice lists what is worth knowing about Chrome and its tabs, but is no problem.
func Advice(settings config.Config, chrome model.Chrome, tabs []model.Tab) (advice []string) {
	if chrome.Update != "" {
		advice = append(advice, fmt.Sprintf("Chrome %s is installed, but %s still runs. Run `tabwarden chrome restart`, or set restart_when_updated under [agent].",
			chrome.Update, chrome.Version))
	}
	for _, tab := range tabs {
		if tab.Calmed {
			advice = append(advice, fmt.Sprintf("Tab %d, %s, changed its title hundreds of times a second, so its titles are passed on slowly.", tab.ID, whoseAndWhere(tab)))
		}
	}
	if settings.Chrome.Profile != "" && profile.Plain(settings.Chrome.Profile) {
		advice = append(advice, "The shared Chrome looks like any other. Give it a colour: open a new tab in it and choose Customize Chrome.")
	}
	return advice
}
