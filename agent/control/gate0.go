package control

import (
	"context"
	"net/http"
	"time"

	"tabwarden/agent/gate0"
)

// Gate0 is the last verdict and today's counts.
type Gate0 struct {
	Last     *Verdict `json:"last"` // nil if there has been no run
	Passes   int      `json:"passes_today"`
	Failures int      `json:"failures_today"`
	Streak   int      `json:"failures_in_a_row"`
	Failing  bool     `json:"failing"` // the streak is long enough to need attention
}

// Verdict is the gist of one run of Gate 0.
type Verdict struct {
	Pass   bool      `json:"pass"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
	// Current is false once the verdict is a minute old, or Chrome has stopped or changed since.
	Current bool `json:"current"`
}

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
