package control

// Action is something that the person asks the agent to do, from the menu or from a shell.
type Action struct {
	Verb    Verb   `json:"verb"`
	Session string `json:"session,omitempty"`
	Tab     int    `json:"tab,omitempty"`
	URL     string `json:"url,omitempty"`
	Problem string `json:"problem,omitempty"`
	Ask     int    `json:"ask,omitempty"`
	On      bool   `json:"on,omitempty"`
}

// Verb says what an Action does, and so which of its fields count.
type Verb string

// The verbs. Show, Release and Close act on Tab, or with no Tab on the tabs of Session.
const (
	Open          Verb = "open"  // URL, for Session
	Claim         Verb = "claim" // Tab, for Session
	Show          Verb = "show"
	Release       Verb = "release"
	Close         Verb = "close"
	Pause         Verb = "pause"  // Session, or all if it is ""
	Resume        Verb = "resume" // Session, or all if it is ""
	Done          Verb = "done"   // Ask, or with no Ask those of Session, or else all
	Repair        Verb = "repair" // Problem, or all if it is ""
	RestartChrome Verb = "restart-chrome"
	KeepRunning   Verb = "keep-running" // On
	SignIn        Verb = "signin"       // On starts a sign-in, and off ends it
	RunGate0      Verb = "gate0"
	Quit          Verb = "quit"
)
