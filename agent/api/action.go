package api

import (
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// Action is something that the person asks the agent to do, from the menu or from a shell.
type Action struct {
	Verb     Verb          `json:"verb"`
	Session  string        `json:"session,omitempty"`
	Tab      int           `json:"tab,omitempty"`
	URL      string        `json:"url,omitempty"`
	Problem  string        `json:"problem,omitempty"`
	Ask      int           `json:"ask,omitempty"`
	On       bool          `json:"on,omitempty"`
	Message  string        `json:"message,omitempty"`
	Path     string        `json:"path,omitempty"`
	Keychain string        `json:"keychain,omitempty"`
	Age      time.Duration `json:"age,omitempty"`
	DryRun   bool          `json:"dry_run,omitempty"`
	No       bool          `json:"no,omitempty"`
	Site     string        `json:"site,omitempty"`
}

// Result is what an Action has done or found.
type Result struct {
	Tabs     []model.Tab      `json:"tabs,omitempty"`
	Done     []string         `json:"done,omitempty"`
	Problems []health.Problem `json:"problems,omitempty"`
	Picture  []byte           `json:"picture,omitempty"`
	Address  string           `json:"address,omitempty"`
}

// Verb says what an Action does, and so which of its fields count.
type Verb string

// The verbs. Show, Release and Close act on Tab, or with no Tab on the tabs of Session.
const (
	List          Verb = "list"  // the tabs of Session, or all if it is ""
	Open          Verb = "open"  // URL, for Session
	Claim         Verb = "claim" // Tab, for Session
	Show          Verb = "show"
	Release       Verb = "release"
	Close         Verb = "close"
	Pause         Verb = "pause"  // Session, or all if it is ""
	Resume        Verb = "resume" // Session, or all if it is ""
	Done          Verb = "done"   // Ask, or with no Ask those of Session, or else all, and about Site if it is set; No answers no
	Repair        Verb = "repair" // Problem, or all if it is ""
	RestartChrome Verb = "restart-chrome"
	KeepRunning   Verb = "keep-running"  // On
	SignIn        Verb = "signin"        // On starts a sign-in, and off ends it
	AskPerson     Verb = "ask"           // Message from Session, about Tab if it is set; returns once it is done
	Tidy          Verb = "tidy"          // sessions gone for Age; DryRun
	Adopt         Verb = "adopt"         // Path; Keychain, or "" to detect it
	OpenEveryday  Verb = "open-everyday" // the person's everyday Chrome
	Examine       Verb = "examine"
	Recorded      Verb = "recorded" // a verdict has been added to the record
	RunGate0      Verb = "gate0"
	Quit          Verb = "quit"
)
