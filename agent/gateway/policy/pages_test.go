package policy

import (
	"testing"

	"tabwarden/extension"
)

func TestControlsChrome(t *testing.T) {
	for address, want := range map[string]bool{
		"chrome://settings/passwords":                        true,
		"\x00 CHROME://Quit":                                 true,
		"chr\tome://res\ntart":                               true,
		"chrome:history":                                     true,
		`chrome:\\inspect`:                                   true,
		"about:kill":                                         true,
		"chrome://%51uit":                                    true,
		"chrome://version@quit":                              true,
		"view-source:chrome://extensions":                    true,
		"devtools://devtools/bundled/inspector.html":         true,
		"chrome-extension://" + extension.ID + "/popup.html": true,
		"chrome-extension://another/popup.html":              false,
		"chrome://version":                                   false,
		"chrome://version/?@quit":                            false,
		"about:blank":                                        false,
		"https://settings.example/chrome://quit":             false,
		"":                                                   false,
	} {
		if got := ControlsChrome(address); got != want {
			t.Errorf("ControlsChrome(%q) = %v", address, got)
		}
	}
}

func TestWhichPagesAreDevTools(t *testing.T) {
	for address, want := range map[string]bool{
		"devtools://devtools/bundled/inspector.html": true, "View-Source: DEV\ttools:devtools": true,
		"https://a.example/devtools:": false, "chrome://settings": false,
	} {
		if IsDevTools(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
