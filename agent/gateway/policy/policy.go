// Package policy says what may be done with each call of the DevTools protocol. It does no I/O.
package policy

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"tabwarden/agent/sites/access"
)

// Action is what the gateway does with a call. The zero Action refuses it.
type Action int

// The actions. Each but the first three has a handler of its own in the gateway.
const (
	Refuse  Action = iota
	Pass           // on to Chrome
	Pretend        // success, and no effect
	HangUp
	PassIfOwned // its targetId must be the session's
	ListTargets
	ListContexts
	NewContext
	EndContext
	OpenTab
	AutoAttach
	Discover
	RouteDownloads
	CancelDownload
	Navigate
	ClosePage // which may have unsaved changes
	AnswerDialog
	StandIn // for the person, in answering a page
	PressKey
	Point // with the mouse or a finger
	Upload
	AddScript
	RunScript
	LetRun // a target that waits for the debugger
	UseCookies
	SetPermissions
	SizeViewport
)

// Caller is a set of kinds of DevTools session.
type Caller int

// The kinds of DevTools session.
const (
	Browser Caller = 1 << iota
	Page           // or a frame, or the tab around a page
	Worker

	Anyone = Browser | Page | Worker
)

// CallerOn is the kind of a DevTools session with a target of this type.
func CallerOn(targetType string) Caller {
	switch {
	case targetType == "browser":
		return Browser
	case strings.Contains(targetType, "work"): // Workers and worklets.
		return Worker
	}
	return Page
}

// Effect is how much a call does. The zero Effect stands for any call that has not been looked at.
type Effect int

// The effects.
const (
	Unknown  Effect = iota // is refused during a pause
	Harmless               // sets a page up, reads its state or answers Chrome, and so passes even then
	Acts                   // is refused during a pause, and wakes its tab
	Steers                 // acts, and shows which tab the client is working in
)

// Rule is all that there is to know about a method. The zero Rule refuses it.
type Rule struct {
	Action    Action
	Callers   Caller
	Effect    Effect
	Why       string // it is refused
	Allowance string // the value of `allow` without which it is refused
}

// Wakes says whether a call needs its tab to be running at full speed.
func (r Rule) Wakes() bool { return r.Effect >= Acts && r.Action != Pretend }

// Listed finds the row that the table has for a method, or else for its domain.
func Listed(method string) (rule Rule, byName, found bool) {
	rule, found = table[method]
	if found {
		return rule, true, true
	}
	domain, _, _ := strings.Cut(method, ".")
	rule, found = table[domain]
	return rule, false, found
}

// Rows yields each method or domain of the table, with its rule.
func Rows() iter.Seq2[string, Rule] { return maps.All(table) }

// For decides on a call. A Rule that refuses says why.
func For(r access.Rules, method string, caller Caller) Rule {
	rule, _, found := Listed(method)
	switch {
	case !found:
		return Rule{Why: "it is not known to stay within this session's tabs"}
	case rule.Action == Refuse:
		return rule
	case rule.Allowance != "" && !r.Allows(rule.Allowance):
		return Rule{Why: fmt.Sprintf("%s; %s; to permit it here all the same, add %q to allow under [gateway] in config.toml", rule.Why, goPrivate, rule.Allowance)}
	case rule.Callers&caller != 0:
		return rule
	case rule.Callers == Browser:
		return Rule{Why: "it is only for the browser's own session"}
	case caller == Browser:
		return Rule{Why: "it would apply to the whole browser, so send it to one of this session's tabs"}
	}
	return Rule{Why: "it is not for a worker, so send it to one of this session's tabs"}
}

// ForPrivate decides on a call in a private Chrome, where there is nothing of the person's to keep a session from.
func ForPrivate(method string) Rule {
	if strings.HasPrefix(method, "Tethering.") {
		return Rule{Why: "a private Chrome opens no port"}
	}
	if method == "Target.openDevTools" {
		return Rule{Why: ReadsAnyFile}
	}
	rule, _, _ := Listed(method)
	if !slices.Contains([]Action{HangUp, AddScript, RunScript, LetRun, UseCookies}, rule.Action) {
		rule.Action = Pass
	}
	return rule
}

const goPrivate = "it works in a private Chrome, which has none of the person's logins: use a new browser context, or --private"

// NotFlat is why a DevTools session that is not flat is refused.
const NotFlat = "only flat sessions are supported, so attach with flatten: true"
