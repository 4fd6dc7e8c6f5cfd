package proof

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// DefaultGroups is the default of the setting `[gate0] groups`. A pattern is a whole title, in
// which {session} stands for a session's name, and {emoji} for an emoji with or without a space
// after it.
var DefaultGroups = []string{"Claude", "Claude · {session}", "Claude (MCP)", "{emoji}Claude"}

var placeholders = strings.NewReplacer(
	`\{session\}`, `[\pL\pN_](?:[\pL\pM\pN_. -]*[\pL\pM\pN_.-])?`,
	// Go's tables have no emoji property. These are the pictographs' blocks, then the variation
	// selectors and the joiner that bind several of them into one.
	`\{emoji\}`, `(?:[‼⁉ℹ\x{2300}-\x{23FF}\x{25A0}-\x{27BF}\x{2B00}-\x{2BFF}\x{1F000}-\x{1FAFF}][\x{FE0E}\x{FE0F}\x{200D}]*)+ ?`,
)

// CheckGroups explains what is wrong with a value of the setting `[gate0] groups`, if anything is.
func CheckGroups(patterns []string) error {
	_, err := CompileGroups(patterns)
	return err
}

// CompileGroups returns what matches the titles of the groups that count.
func CompileGroups(patterns []string) (*regexp.Regexp, error) {
	if len(patterns) == 0 {
		return nil, errors.New("[gate0] groups is empty, so nothing could pass: list a title, or remove the setting")
	}
	choices := make([]string, len(patterns))
	for i, pattern := range patterns {
		switch text := strings.NewReplacer("{session}", "", "{emoji}", "").Replace(pattern); {
		case strings.TrimSpace(text) == "" || !utf8.ValidString(text):
			return nil, fmt.Errorf("[gate0] groups has %q, which names no group: give a title such as %q", pattern, "Claude")
		case strings.ContainsAny(text, "{}*"):
			return nil, fmt.Errorf("[gate0] groups has %q, with an unknown wildcard: use {session} or {emoji}", pattern)
		}
		choices[i] = placeholders.Replace(regexp.QuoteMeta(pattern))
	}
	return regexp.Compile("^(?:" + strings.Join(choices, "|") + ")$")
}
