// Package health names what can be wrong with Chrome, the profile, the extension and the home.
package health

import (
	"fmt"
	"regexp"
)

// Problem is one thing that is wrong, with its remedy. The menu, status and doctor all show it.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Repair  string `json:"repair,omitempty"`  // what `repair` would do; "" if only the person can fix it
	Profile string `json:"profile,omitempty"` // if there are several, and it is only one's
}

var ofOneChrome = regexp.MustCompile("`tabwarden (chrome restart|logs --chrome|adopt|restore|backup)")

// In is the same problem, as that of one profile among several.
func (p Problem) In(profile string) Problem {
	if profile != "" {
		p.Profile, p.Message = profile, fmt.Sprintf("Profile %s: %s", profile, p.Message)
		p.Fix = ofOneChrome.ReplaceAllString(p.Fix, "$0 --profile "+profile)
	}
	return p
}

// Kind is a problem whose message has yet to be filled in.
type Kind Problem

// With fills in the message.
func (k Kind) With(details ...any) Problem {
	k.Message = fmt.Sprintf(k.Message, details...)
	return Problem(k)
}

// Manual is the same problem where no repair is safe.
func (k Kind) Manual(fix string) Kind {
	k.Fix, k.Repair = fix, ""
	return k
}

var codes []string

// Codes lists the code of every kind of problem.
func Codes() []string { return codes }

func kind(code, message, fix, repair string) Kind {
	codes = append(codes, code)
	return Kind{Code: code, Message: message, Fix: fix, Repair: repair}
}

const repair = "Run `tabwarden repair`."

// Every kind of problem. Scripts depend on the codes, and docs/problems.md lists them.
var (
	AgentDown          = kind("agent_down", "The agent is not running.", "Run `tabwarden start`, or `tabwarden install` the first time.", "")
	AgentFrozen        = kind("agent_frozen", "The agent is running but does not answer, and new tabs may hang.", "Its watchdog wakes or restarts it within a minute. If this lasts, run `tabwarden restart`.", "")
	BadConfig          = kind("bad_config", "%v.", "Correct the file. The agent reads it again when you save it.", "")
	FileCorrupt        = kind("file_corrupt", "%s is corrupt.", repair, "Move it aside")
	FileUnusable       = kind("file_unusable", "%v.", "Put right what the message names. The agent keeps trying.", "")
	NoMachineID        = kind("no_machine_id", "This machine has no id, so Gate 0 cannot pass.", "On Linux, run `sudo systemd-machine-id-setup`.", "")
	WrongHost          = kind("wrong_host", "This home was set up on another machine, so Gate 0 fails.", repair, "Pin it to this machine")
	GatewayPortTaken   = kind("gateway_port_taken", "Another program has the gateway's port, %d.", "Quit that program, or run `tabwarden repair` and give clients their new endpoints.", "Use another port")
	DashboardPortTaken = kind("dashboard_port_taken", "Another program has the dashboard's port, %d.", "Quit that program, or run `tabwarden repair`.", "Use another port")
	GatewayUnlinked    = kind("gateway_unlinked", "The gateway cannot connect to Chrome: %v.", "Read `tabwarden logs`. The agent keeps trying.", "")

	DiskLow          = kind("disk_low", "The disk that holds %s has less than %s free.", "Free some space. On a full disk Gate 0 fails, and Chrome cannot save tabs or logins.", "")
	DiskFull         = kind("disk_full", "The disk that holds %s is full, so Gate 0 fails and Chrome cannot save tabs or logins.", "Free some space. `tabwarden pause` works meanwhile.", "")
	OutOfDescriptors = kind("out_of_descriptors", "The agent is running out of file descriptors, so it may not answer.", "End the clients that hold many connections, or run `tabwarden restart`. If it comes back, raise the limit on open files.", "")
	PrivacyRefused   = kind("privacy_refused", "macOS does not let tabwarden use %s.", "Answer its prompt, or allow it under System Settings › Privacy & Security › Files & Folders. Folders outside Desktop, Documents and Downloads need no consent.", "")

	ChromeNotFound     = kind("chrome_not_found", "Chrome cannot be started: %v.", "Install Google Chrome, or set path under [chrome] in config.toml.", "")
	ChromeTooOld       = kind("chrome_too_old", "%v.", "Update Chrome, or set path under [chrome] in config.toml.", "")
	ChromeCrashLoop    = kind("chrome_crash_loop", "Chrome has ended soon after starting, %d times in a row.", "Read `tabwarden logs --chrome`. The agent keeps trying, less and less often.", "Try again now")
	ChromeNoPipe       = kind("chrome_no_port", "Chrome (process %d) was started on the profile without our pipe, so nothing can drive it.", repair, "Restart Chrome")
	ChromeFrozen       = kind("chrome_frozen", "Chrome (process %d) does not answer.", repair, "Restart Chrome")
	ChromeOutdated     = kind("chrome_settings_changed", "The settings under [chrome] have changed since Chrome started.", repair, "Restart Chrome")
	DebuggingForbidden = kind("debugging_forbidden", "A policy forbids debugging in this Chrome, so nothing can drive it.", "Ask who manages this machine about RemoteDebuggingAllowed and DeveloperToolsAvailability (see chrome://policy), then run `tabwarden chrome restart`.", "")
	PageFlooding       = kind("page_flooding", "Tab %d, %s, changes its title or address hundreds of times a second, which slows all of Chrome.", "Close or reload it. `tabwarden show TAB` brings it to the front.", "")
	PortTaken          = kind("port_taken", "Another program has debug_port, %d, so Chrome runs without it.", "Quit that program and run `tabwarden chrome restart`, or change debug_port under [chrome] in config.toml.", "")

	DefaultProfile  = kind("default_profile", "%s is your everyday profile, which Chrome does not let anything drive.", "Set another profile under [chrome]. To keep your logins, run `tabwarden adopt` on this one.", "")
	WrongProfile    = kind("wrong_profile", "Chrome does not have the shared profile, %q, open.", repair, "Open the shared profile")
	ProfileLocked   = kind("profile_locked", "The profile is locked by a host named %q, and no process here uses it.", "If this machine was renamed, or no other one uses the folder, run `tabwarden repair`.", "Clear the lock")
	ProfileMissing  = kind("profile_missing", "The profile %s was deleted while Chrome was using it.", repair, "Recreate the profile")
	LoginsLost      = kind("logins_lost", "Chrome has lost logins: %s.", "Run `tabwarden repair` to go back to the newest snapshot, or `tabwarden backup --accept-loss` to go on without it.", "Restore the logins")
	ProfileReplaced = kind("profile_replaced", "The profile %s was replaced, or lost its lock, while Chrome was using it.", repair, "Restart Chrome")

	RulesRefused          = kind("rules_refused", "Chrome will not take the site rules, so the sessions that have any are closed off: %s.", "Merge sections of config.toml with patterns such as [session.\"shop*\"], or close some sessions' tabs.", "")
	ExtensionFiles        = kind("extension_files", "The extension's files have been changed or deleted: %s.", repair, "Rewrite the extension")
	ExtensionMissing      = kind("extension_missing", "The extension is not installed in the profile.", repair, "Install the extension")
	ExtensionRefused      = kind("extension_refused", "Chrome refuses to install the extension: %v.", "If chrome://policy restricts extensions, ask who manages this machine. Then run `tabwarden repair`.", "Try again")
	ExtensionDisabled     = kind("extension_disabled", "The extension is switched off.", repair, "Switch the extension on")
	ExtensionWrongPath    = kind("extension_wrong_path", "Chrome runs the extension from another folder, %s.", repair, "Reload the extension")
	ExtensionOutdated     = kind("extension_outdated", "Chrome runs another release of the extension.", repair, "Reload the extension")
	ExtensionNotAnswering = kind("extension_not_answering", "The extension does not answer: %v.", repair, "Reload the extension")
)
