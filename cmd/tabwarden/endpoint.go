package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tabwarden/agent/gateway"
)

// endpointOf works with the agent down, since an endpoint outlasts it.
func (c *cli) endpointOf(session string) (endpoint, token string, err error) {
	settings, err := c.home.Config()
	if mistake := err; mistake != nil {
		if settings, err = c.home.LastGoodConfig(); err != nil {
			return "", "", mistake
		}
		say("tabwarden: the last good settings hold, until this is corrected: %v", mistake)
	}
	state, err := c.home.State()
	if err != nil {
		return "", "", fmt.Errorf("%w: run `tabwarden doctor`", err)
	}
	if _, err := settings.Choose(session, c.profile, c.home.Profiles()); err != nil && !c.private {
		return "", "", err
	}
	pass := gateway.Pass{Session: session, Profile: c.profile, Private: c.private}
	return pass.Endpoint(cmp.Or(settings.Gateway.Port, state.GatewayPort), state.Secret), pass.Token(state.Secret), nil
}

func (c *cli) endpoint() *cobra.Command {
	return c.withJSON(c.withSession(`the session (default "default")`, c.command("endpoint",
		"Print a session's DevTools address\n\nIt holds a token that is good for that session alone, and stays the same across restarts.",
		"tabwarden endpoint --session research", cobra.NoArgs,
		func(context.Context, []string) error {
			session := c.ownSession()
			endpoint, _, err := c.endpointOf(session)
			if err != nil {
				return err
			}
			return c.report(map[string]string{"session": session, "endpoint": endpoint}, func(w io.Writer) { row(w, endpoint) })
		})))
}
