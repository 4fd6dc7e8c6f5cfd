package gateway

import (
	"log/slog"

	"tabwarden/agent/internal/targets"
	"tabwarden/chrome/cdp"
)

func noteDialog(c *client, v targets.View, on *attachment, m cdp.Message) {
	on.dialogOpen.Store(m.Method == "Page.javascriptDialogOpening")
	// Chrome brings a tab to the front to ask "Leave site?", even when a client is there to answer.
	if cdp.Params[struct{ Type string }](m).Type == "beforeunload" && c.mayUse(v, on) {
		c.tasks.Go(func() {
			if err := v.Extension.Do(c.ctx, nil, "giveFrontBack", on.place.Tab); err != nil && c.ctx.Err() == nil {
				slog.Warn("cannot give the front back", "error", err)
			}
		})
	}
}
