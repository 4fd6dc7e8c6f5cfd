package api

import (
	"time"

	"tabwarden/agent/model"
)

// Tabs is the tabs that a request was about, as it left them.
type Tabs struct {
	Tabs []model.Tab `json:"tabs,omitempty"`
}

// Tidied is the tabs that were closed, and those that were left because the person has been in them.
type Tidied struct {
	Tabs    []model.Tab `json:"tabs,omitempty"`
	Visited []model.Tab `json:"visited,omitempty"`
}

// Picture is an image of a tab.
type Picture struct {
	Picture []byte `json:"picture"`
}

// The requests about tabs. One that names a Session and a Tab is refused unless the tab is that session's.
type (
	// List lists Tab, or else the tabs of Session, or else all.
	List struct {
		Returns[Tabs]
		Session string `json:"session,omitempty"`
		Tab     int    `json:"tab,omitempty"`
	}
	// Open opens a tab behind, in a session's group.
	Open struct {
		Returns[Tabs]
		Session string `json:"session"`
		URL     string `json:"url"`
		Profile string `json:"profile,omitempty"`
	}
	// Claim gives a tab to a session.
	Claim struct {
		Returns[Tabs]
		Session string `json:"session"`
		Tab     int    `json:"tab"`
	}
	// Show brings Tab to the front, or else the tab of Ask, or else the one that Session is working in.
	Show struct {
		Returns[Tabs]
		Ask     int    `json:"ask,omitempty"`
		Session string `json:"session,omitempty"`
		Tab     int    `json:"tab,omitempty"`
	}
	// Release makes Tab the person's, or else every tab of Session.
	Release struct {
		Returns[Tabs]
		Session string `json:"session,omitempty"`
		Tab     int    `json:"tab,omitempty"`
	}
	// Close closes Tab or the private tab Target, or else every tab of Session. It closes none of the person's.
	Close struct {
		Returns[Tabs]
		Target  string `json:"target,omitempty"`
		Session string `json:"session,omitempty"`
		Tab     int    `json:"tab,omitempty"`
	}
	// Tidy closes the tabs that sessions opened and have not used within Age.
	Tidy struct {
		Returns[Tidied]
		Age    time.Duration `json:"age"`
		DryRun bool          `json:"dry_run,omitempty"`
	}
	// Screenshot pictures Tab, or else the tab that Session is working in. It pictures none of the person's.
	Screenshot struct {
		Returns[Picture]
		Session string `json:"session,omitempty"`
		Tab     int    `json:"tab,omitempty"`
		JPEG    bool   `json:"jpeg,omitempty"` // and not PNG
	}
	// Upload fails if Session may not use Path. Unless it is a DryRun, it records that Path was given to the page in Tab.
	Upload struct {
		Returns[Nothing]
		Session string `json:"session"`
		Tab     int    `json:"tab,omitempty"`
		Path    string `json:"path"`
		DryRun  bool   `json:"dry_run,omitempty"`
	}
	// OwnWindow sets whether sessions' groups are kept in a window of their own.
	OwnWindow struct {
		Returns[Nothing]
		On bool `json:"on,omitempty"`
	}
)
