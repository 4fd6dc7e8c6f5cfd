package web

import "testing"

func TestWhichPagesAreTheBrowsers(t *testing.T) {
	for _, address := range []string{
		"chrome://password-manager/passwords", "chrome://process-internals", "chrome://new-tab-page/", "chrome://downloads",
		"\x00 CHROME://Quit", "chr\tome://res\ntart", "chrome:history", `chrome:\\inspect`, "about:kill", "about:blanket",
		"chrome://terms@quit", "chrome://terms.quit", "view-source:chrome://extensions", "devtools://devtools/bundled/inspector.html",
		"chrome-extension://another/vault.html", "blob:chrome-extension://another/1", "chrome-untrusted://print", "isolated-app://a/", "javascript:1",
	} {
		if !IsBrowserPage(address) {
			t.Errorf("%q is open", address)
		}
	}
	for _, address := range []string{
		"", "about:blank", "about:blank#blocked", "HTTPS://settings.example/chrome://quit", "data:text/html,a", "blob:null/1", "blob:https://a.example/1",
		"file:///a", "chrome-error://chromewebdata/", "chrome://terms/", "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/index.html", "view-source:http://a.example",
	} {
		if IsBrowserPage(address) {
			t.Errorf("%q is closed", address)
		}
	}
}
