package gateway

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"

	"tabwarden/chrome/cdp"
)

// wantsSchema says whether a request to an endpoint is for Chrome's /json/protocol, which no call
// returns. That describes the protocol, and says nothing of any tab.
func wantsSchema(r *http.Request) bool { return r.URL.Query().Get("json") == "protocol" }

func (g *Gateway) serveSchema(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), chromePatience)
	defer cancel()
	for shared := range g.shared.Follow(ctx) {
		if shared == nil || shared.life.Err() != nil {
			continue
		}
		schema, err := shared.schema(ctx)
		if err == nil {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(schema)
			return
		}
		slog.Warn("cannot read Chrome's description of the protocol", "error", err)
	}
	http.Error(w, "tabwarden: Chrome is not ready: see `tabwarden status`", http.StatusServiceUnavailable)
}

func (s *sharedChrome) schema(ctx context.Context) ([]byte, error) {
	address, err := url.Parse(s.address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address.Host+"/json/protocol", nil)
	if err != nil {
		return nil, err
	}
	response, err := cdp.Loopback.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("/json/protocol answered %s", response.Status)
	}
	return io.ReadAll(response.Body)
}
