package proof

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
)

var defaultGroups = func() *regexp.Regexp {
	groups, _ := CompileGroups(DefaultGroups) // They are valid.
	return groups
}()

// Redact takes out what releases before version 4 of the record kept: the titles and addresses of
// the person's tabs, and the secrets in paths. A group's title is all that tells whose a tab was.
func (v *Verdict) Redact() {
	var passed string
	if v.Pass && v.Tab != nil {
		passed = v.Tab.Group
	}
	redact := func(tab *Tab, reason Reason) {
		if tab == nil {
			return
		}
		group := model.Group{Title: tab.Group, Color: "yellow"}
		// The person takes a group back by changing its colour, which was not kept.
		takenBack := reason == FrontTabNotOwned && v.Session != "" && group.Session() == v.Session
		if !takenBack && (defaultGroups.MatchString(group.LongTitle()) || passed != "" && tab.Group == passed) {
			tab.Title, tab.URL = plain.Title(tab.Title), plain.Address(tab.URL)
			return
		}
		v.Message = strings.ReplaceAll(v.Message, fmt.Sprintf(inGroup, tab.Group), "")
		for _, text := range []string{tab.URL, tab.Title} {
			v.Message = strings.ReplaceAll(v.Message, strconv.Quote(text), `"…"`)
		}
		tab.Title, tab.URL, tab.Group = "", "", ""
	}
	for _, attempt := range v.Attempts {
		redact(attempt.Tab, attempt.Reason)
	}
	redact(v.Tab, v.Reason)
	v.Message = plain.Text(v.Message)
}
