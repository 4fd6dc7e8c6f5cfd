package agent

import (
	"context"
	"errors"

	"tabwarden/agent/api"
	"tabwarden/agent/gate0"
	"tabwarden/agent/gate0/runner"
	"tabwarden/agent/record/verdicts"
)

// wireRecord keeps the records of verdicts and of activity, and lets the menu add a verdict.
func (a *agent) wireRecord() {
	api.Perform(&a.mux, func(ctx context.Context, _ api.RunGate0) error {
		socket, err := a.Home.Socket()
		if err != nil {
			return err
		}
		if verdict := runner.Run(ctx, a.Home, api.Client(socket), gate0.Request{Phase: "menu"}); !verdict.Pass {
			return errors.New(verdict.String())
		}
		return nil
	})
	a.run(a.board.Record.Serve, func(ctx context.Context) { verdicts.Keep(ctx, a.settings) })
	publish(a, &a.record.Found)
	a.run(func(ctx context.Context) { a.activity.Serve(ctx, a.settings, &a.feed.Recorder) })
	publish(a, &a.activity.Found)
}

func (a *agent) closeActivity() {
	a.feed.Recorder.Flush()
	_ = a.activity.Log.Close() // What was written is in its log already.
}
