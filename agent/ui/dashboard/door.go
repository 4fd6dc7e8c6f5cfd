package dashboard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/gateway/port"
	"tabwarden/agent/home/config"
)

// Door carries out the verbs that let a person into the dashboard, or shut every page out.
type Door struct {
	Port *port.Port
	// Show opens an address in front, as a tab of the person's.
	Show func(ctx context.Context, address string) error
}

// Handle adds them.
func (d Door) Handle(mux *api.Mux) {
	api.Handle(mux, func(ctx context.Context, _ api.DashboardAddress) (api.Address, error) {
		address, err := d.address(ctx)
		return api.Address{Address: address}, err
	})
	api.Perform(mux, func(context.Context, api.RevokeDashboard) error {
		return d.Port.Settings.EditDashboard(func(state *config.DashboardState) { state.Secret = "" })
	})
	api.Perform(mux, func(ctx context.Context, _ api.OpenDashboard) error {
		address, err := d.address(ctx)
		if err != nil {
			return err
		}
		if err := d.Show(ctx, address); err != nil {
			return fmt.Errorf("%w: open the address from `tabwarden dashboard --print` in any browser", err)
		}
		return nil
	})
}

// address is only ever for a port that we hold, as whoever has the port gets the ticket.
func (d Door) address(ctx context.Context) (string, error) {
	_, _ = d.Port.Examine(ctx) // The state has what it found.
	state, secret := d.Port.State.Get(), d.Port.Settings.Current.Get().Dashboard.Secret
	switch {
	case len(state.Problems) > 0:
		return "", errors.New(state.Problems[0].Message + " " + state.Problems[0].Fix)
	case state.Open == 0 || secret == "":
		return "", errors.New("the dashboard has no port or secret, as the home's files cannot be used: see `tabwarden doctor`")
	}
	return Address(state.Open, secret, time.Now()), nil
}
