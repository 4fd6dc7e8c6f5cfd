package config

import (
	"crypto/rand"
	"fmt"
)

// DashboardFile holds the DashboardState.
const DashboardFile = "dashboard.json"

// Dashboard is the [dashboard] section.
type Dashboard struct {
	Port int `toml:"port"`
}

// DashboardState is what is chosen once for the dashboard. Only the holder of the home's lock writes it.
type DashboardState struct {
	Version int    `json:"version"`
	Port    int    `json:"port"`
	Secret  string `json:"secret"` // from which its addresses and its key are made
}

// Completed chooses afresh whatever is unset.
func (d DashboardState) Completed(beside State) DashboardState {
	d.Version = 1
	if d.Secret == "" {
		d.Secret = rand.Text()
	}
	if d.Port == 0 {
		d.Port = freePort(beside.GatewayPort)
	}
	return d
}

func (c Config) checkDashboard() error {
	switch port := c.Dashboard.Port; {
	case port == 0:
	case port < 1024 || port > 65535:
		return fmt.Errorf("dashboard.port is %d; use a port from 1024 to 65535, or leave it out", port)
	case port == c.Gateway.Port || port == c.Chrome.DebugPort:
		return fmt.Errorf("dashboard.port is %d, as gateway.port or chrome.debug_port is; give each its own", port)
	}
	return nil
}
