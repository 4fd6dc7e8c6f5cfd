package api

import (
	"tabwarden/agent/browser/logins"
	"tabwarden/agent/model/health"
)

// Health is what has been done, and the problems that remain.
type Health struct {
	Done     []string         `json:"done,omitempty"`
	Problems []health.Problem `json:"problems,omitempty"`
}

// Address is the dashboard's, which lets a page in for a short while.
type Address struct {
	Address string `json:"address"`
}

// The requests about Chrome and the agent.
type (
	// Examine makes every check now. With Profile, it leaves out those of the other profiles.
	Examine struct {
		Returns[Health]
		Profile string `json:"profile,omitempty"`
	}
	// Repair repairs the Problem with that code, or else all.
	Repair struct {
		Returns[Health]
		Problem string `json:"problem,omitempty"`
		Profile string `json:"profile,omitempty"` // as in Examine
	}
	// RestartChrome quits Chrome in good order, and starts it again.
	RestartChrome struct{ Returns[Health] }
	// KeepRunning sets whether Chrome is started again when it stops.
	KeepRunning struct {
		Returns[Health]
		On bool `json:"on,omitempty"`
	}
	// SignIn restarts Chrome for the person alone. Without On it gives Chrome back to the sessions.
	SignIn struct {
		Returns[Health]
		Profile string `json:"profile,omitempty"`
		On      bool   `json:"on,omitempty"`
	}
	// Adopt puts the copy that browser.Stage has made at Path in the profile's place.
	Adopt struct {
		Returns[Health]
		Path string `json:"path"`
	}
	// BackUp takes a snapshot of the logins. With AcceptLoss it ends the problem logins_lost.
	BackUp struct {
		Returns[logins.Snapshot]
		AcceptLoss bool `json:"accept_loss,omitempty"`
	}
	// Restore goes back to the logins of a snapshot.
	Restore struct {
		Returns[Health]
		Snapshot int `json:"snapshot"`
	}
	// OpenEveryday opens the person's everyday Chrome.
	OpenEveryday struct{ Returns[Nothing] }
	// RunGate0 runs Gate 0, and fails if that does.
	RunGate0 struct{ Returns[Nothing] }
	// TestAlerts sends an alert to each destination at once. It names those that took it in Done.
	TestAlerts struct{ Returns[Health] }
	// OpenDashboard opens the dashboard in a tab of the person's.
	OpenDashboard struct{ Returns[Nothing] }
	// DashboardAddress makes an address for it.
	DashboardAddress struct{ Returns[Address] }
	// RevokeDashboard shuts out every page and address so far.
	RevokeDashboard struct{ Returns[Nothing] }
	// Quit ends the agent. Chrome keeps running.
	Quit struct{ Returns[Nothing] }
)
