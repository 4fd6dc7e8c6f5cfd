package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"tabwarden/agent/model"
	"tabwarden/agent/model/web"
)

// siteTables are [sites] and each [session.NAME], as they were typed. Their keys are checked here,
// since the decoder would let `Deny` silently replace `deny`.
type siteTables struct {
	Sites   map[string]any            `toml:"sites"`
	Session map[string]map[string]any `toml:"session"`
}

// A slip is a mistake under a key, in one of its values unless that is "".
type slip struct {
	key   []string
	value string
	cause error
}

// in names the slip's line in a file.
func (s slip) in(file []byte) error {
	if line := lineOf(file, s.key, s.value); line > 0 {
		return fmt.Errorf("line %d: %w", line, s.cause)
	}
	return s.cause
}

// sections reads the tables, and leaves out each value that has a mistake.
func (t siteTables) sections() (sections []Section, slips []slip) {
	add := func(name string, table map[string]any, key ...string) {
		section, more := readSection(name, table, key)
		sections, slips = append(sections, section), append(slips, more...)
	}
	add("", t.Sites, "sites")
	for _, name := range slices.Sorted(maps.Keys(t.Session)) {
		if model.CheckName(strings.ReplaceAll(name, "*", "x")) != nil {
			slips = append(slips, slip{key: []string{"session", name}, cause: fmt.Errorf(`%.80q is not the name of a session, nor a pattern such as "shop*"`, name)})
			continue
		}
		add(name, t.Session[name], "session", name)
	}
	return withRules(sections), slips
}

// checkSpellings refuses [Sites] beside [sites], since the decoder lets one replace the other.
func checkSpellings(file []byte) error {
	var top map[string]any
	if err := toml.Unmarshal(file, &top); err != nil {
		return err
	}
	for _, name := range []string{"sites", "session"} {
		spellings := slices.DeleteFunc(slices.Sorted(maps.Keys(top)), func(key string) bool { return !strings.EqualFold(key, name) })
		if len(spellings) > 1 {
			return slip{key: spellings[:1], cause: fmt.Errorf("there are both %q and %q; write %q throughout", spellings[0], spellings[1], name)}.in(file)
		}
	}
	return nil
}

func withRules(sections []Section) (some []Section) {
	for _, s := range sections {
		if s.Limits() || len(s.Allow)+len(s.Reads) > 0 {
			some = append(some, s)
		}
	}
	return some
}

func siteLists(s *Section) map[string]*[]string {
	return map[string]*[]string{"deny": &s.Deny, "ask": &s.Ask, "only": &s.Only, "confirm": &s.Confirm}
}

func readSection(name string, table map[string]any, at []string) (section Section, slips []slip) {
	section.Sessions = name
	lists := siteLists(&section)
	lists["reads"] = &section.Reads
	if name != "" {
		lists["allow"] = &section.Allow
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if name != "" && (key == "expect_every" || key == "profile") { // See expectations and profiles.
			continue
		}
		fail := func(value string, cause error) {
			slips = append(slips, slip{append(slices.Clip(at), key), value, cause})
		}
		typed, err := texts(key, table[key])
		if lists[key] == nil {
			typed, err = nil, noSuchKey(section, key, table[key])
		}
		if err != nil {
			fail("", err)
		}
		read := web.ReadSite
		switch key {
		case "allow":
			read = readAllowance
		case "reads":
			read = readPlace
		}
		for _, text := range typed {
			if value, err := read(text); err != nil {
				fail(text, fmt.Errorf("%.80q in %s %w", text, key, err))
			} else {
				*lists[key] = append(*lists[key], value)
			}
		}
	}
	return section, slips
}

// texts reads a list of texts, or one text by itself.
func texts(key string, value any) (texts []string, err error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	} else if len(items) == 0 && key == "only" {
		return nil, errors.New("only is empty, which could mean no site or any; list a site, or delete the line")
	}
	for _, item := range items {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		} else {
			err = fmt.Errorf(`%s takes a list of texts in quotes, such as ["a", "b"]`, key)
		}
	}
	return texts, err
}

func noSuchKey(section Section, key string, value any) error {
	if _, isTable := value.(map[string]any); isTable && section.Sessions != "" {
		return fmt.Errorf("a session's name that has a dot needs quotes, as in [session.%q]", section.Sessions+"."+key)
	} else if isTable {
		return fmt.Errorf("there is no section [sites.%.80s]; a session's rules go under [session.NAME]", key)
	} else if section.Sessions != "" {
		return fmt.Errorf("there is no setting %.80q under %s, which takes deny, ask, only, confirm, reads, allow, profile and expect_every", key, section.Header())
	}
	return fmt.Errorf("there is no setting %.80q under [sites], which takes deny, ask, only, confirm and reads", key)
}

func readAllowance(name string) (string, error) {
	if !slices.Contains(Allowances, name) {
		return "", fmt.Errorf("is not one of %s; the sites that a session may use go in only", strings.Join(Allowances, ", "))
	}
	return name, nil
}
