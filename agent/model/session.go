// Package model has the plain types that every part may use: tabs and their owners, and the status.
// The tab strip is the only record of ownership: a tab belongs to a session while it sits in that
// session's yellow group. Nothing here does I/O.
package model

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// DefaultSession owns the group that is titled plainly "Claude".
const DefaultSession = "default"

const (
	plainTitle  = "Claude"
	titlePrefix = "Claude · "
	shortPrefix = "· " // with `label = "short"`
	groupColor  = "yellow"
	maxName     = 64
)

// The extension has the same rule in sessions.js, because it also works with no agent.
var (
	validName = regexp.MustCompile(`^[\pL\pN_]([\pL\pM\pN_. -]*[\pL\pM\pN_.-])?$`)
	notInName = regexp.MustCompile(`[^\pL\pM\pN_.-]+`)
)

// CheckName explains what is wrong with a session name, if anything is.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0:
		return fmt.Errorf("the session name is empty: give one such as %q", "research")
	case length > maxName:
		return fmt.Errorf("the session name has %d characters: use at most %d", length, maxName)
	case !validName.MatchString(name):
		return fmt.Errorf("%q is not a session name: start with a letter or digit, and use only those, '.', '_', '-' and inner spaces", name)
	}
	return nil
}

// NameFrom makes a session name out of any text, such as a folder's name. It leaves room for a
// suffix like "-2".
func NameFrom(text string) string {
	runes := []rune(strings.Trim(notInName.ReplaceAllString(text, "-"), ".-"))
	name := string(runes[:min(len(runes), maxName-4)])
	if CheckName(name) != nil {
		return DefaultSession
	}
	return name
}

// Title is the title of a session's group.
func Title(session string) string {
	if session == DefaultSession {
		return plainTitle
	}
	return titlePrefix + session
}

// Group is a tab group as Chrome shows it.
type Group struct {
	Title string `json:"title"`
	Color string `json:"color"`
}

// LongTitle is the group's title, with a session's short label spelled out.
func (g Group) LongTitle() string {
	if name, short := strings.CutPrefix(g.Title, shortPrefix); short && CheckName(name) == nil {
		return titlePrefix + name
	}
	return g.Title
}

// Session names the session that owns the group's tabs, or "" if they are the person's.
func (g Group) Session() string {
	if g.Color != groupColor {
		return ""
	}
	if g.Title == plainTitle {
		return DefaultSession
	}
	if name, ok := strings.CutPrefix(g.LongTitle(), titlePrefix); ok && CheckName(name) == nil {
		return name
	}
	return ""
}
