package gateway

import (
	"context"
	"net/http"

	"tabwarden/chrome"
)

// wantsSchema says whether a request to an endpoint is for Chrome's /json/protocol, which no call
// returns. That describes the protocol, and says nothing of any tab.
func wantsSchema(r *http.Request) bool { return r.URL.Query().Get("json") == "protocol" }

func (g *Gateway) serveSchema(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), chromeTimeout)
	defer cancel()
	for shared := range g.shared.Follow(ctx) {
		if shared == nil || shared.life.Err() != nil {
			continue
		}
		schema, err := chrome.Protocol(shared.browser.PID)
		if err != nil {
			http.Error(w, "tabwarden: cannot read Chrome's description of the protocol: "+err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(schema)
		return
	}
	http.Error(w, "tabwarden: Chrome is not ready: see `tabwarden status`", http.StatusServiceUnavailable)
}
