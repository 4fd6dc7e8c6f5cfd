package api

import (
	"context"
	"net/http"

	"tabwarden/agent/gate0"
)

func routeGate0(routes *http.ServeMux, agent Agent) {
	routes.Handle("POST /v1/look", handler(func(ctx context.Context, _ any) (gate0.Facts, error) { return agent.Look(ctx) }))
	if lessor, ok := agent.(Lessor); ok {
		routes.Handle("POST /v1/lease", streamHandler(lessor.Lease))
		routes.Handle("POST /v1/lease/step", handler(lessor.Step))
	}
}

// Look returns Gate 0's facts.
func (c Client) Look(ctx context.Context) (gate0.Facts, error) {
	return post[gate0.Facts](ctx, c, "look", nil)
}
