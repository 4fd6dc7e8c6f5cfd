// Package proof has what a run of Gate 0 comes to, as the record keeps it.
package proof

// Reason says why a run came out as it did. Scripts depend on the values.
type Reason string

// Every reason but OK is a failure.
const (
	OK               Reason = "ok"
	AgentUnreachable Reason = "agent_unreachable"
	ChromeDown       Reason = "chrome_down"
	ChromeFrozen     Reason = "chrome_frozen"
	WrongChrome      Reason = "wrong_chrome"
	WrongHost        Reason = "wrong_host"
	ExtensionDown    Reason = "extension_down"
	NoWindow         Reason = "no_window"
	FrontTabNotOwned Reason = "front_tab_not_owned"
	FrontTabMismatch Reason = "front_tab_mismatch"
	NoOwnedMatch     Reason = "no_owned_match"
	BadConfig        Reason = "bad_config"
	Timeout          Reason = "timeout"
	Panic            Reason = "panic"
	RecordFailed     Reason = "record_failed"
	Interrupted      Reason = "interrupted"
	Misuse           Reason = "misuse"
	Paused           Reason = "paused"
	ForeignWindow    Reason = "foreign_window"
	PageNotReady     Reason = "page_not_ready"
	OpenFailed       Reason = "open_failed"
	NoTurn           Reason = "no_turn"
	PersonTyping     Reason = "person_typing"
	CommandNotRun    Reason = "command_not_run"
	FrontTaken       Reason = "front_taken"
	TabTaken         Reason = "tab_taken"
	HoldTooLong      Reason = "hold_too_long"
	SignedOut        Reason = "signed_out"
	// JobFailed is only ever an Outcome. The gate's own reason is then OK.
	JobFailed Reason = "job_failed"
)

// Reasons lists them all.
func Reasons() []Reason {
	return []Reason{
		OK, AgentUnreachable, ChromeDown, ChromeFrozen, WrongChrome, WrongHost, ExtensionDown, NoWindow, FrontTabNotOwned,
		FrontTabMismatch, NoOwnedMatch, BadConfig, Timeout, Panic, RecordFailed, Interrupted, Misuse, Paused,
		ForeignWindow, PageNotReady, OpenFailed, NoTurn, PersonTyping, CommandNotRun, FrontTaken, TabTaken, HoldTooLong,
		SignedOut, JobFailed,
	}
}

// Failure is an error that names its own reason.
type Failure struct {
	Reason Reason
	Detail string
}

func (f *Failure) Error() string { return string(f.Reason) + ": " + f.Detail }
