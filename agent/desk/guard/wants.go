package guard

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

// repeatAfter is how long a tab's asking for the same again is not recorded.
const repeatAfter = 10 * time.Second

// wants finishes "The page wanted …" for each name that the scripts use. No word of a page's own
// reaches the record, since chats are told of it.
var wants = map[string]string{
	"app":                "to open another app",
	"cast":               "to cast to another screen",
	"file":               "a file to be chosen",
	"fullscreen":         "the full screen",
	"large-copy":         "to copy more than the 16 MiB that a session's clipboard holds",
	"password":           "the password that its server or a proxy asks for",
	"pdf":                "to save a PDF with the viewer's dialog; a link with the download attribute needs none",
	"picture-in-picture": "a picture-in-picture window",
	"print":              "to print",
	"redirect":           "to open another app, and Chrome's question about that may block clicks and keys in the tab; go on in a new one",
	"repeat":             "to keep unsaved changes, and may now be left: repeat what you did",
	"screen":             "to share the screen",
	"share":              "to share something with another app",
}

// Wanted records what a tab's page must do without, and says whether the tab is behind, so that it must.
func (g *Guard) Wanted(id int, what string) (behind bool) {
	t := g.tabs.Get()[id]
	behind = t != nil && t.state.Get().Behind
	if behind {
		g.wanted(t, what)
	}
	return behind
}

func (g *Guard) wanted(t *tab, what string) {
	var seen model.Tab
	t.edit(func() {
		if wants[what] != "" && !t.handled[what] && time.Since(t.wants[what]) > repeatAfter {
			seen, t.wants[what] = t.seen, time.Now()
			seen.URL = cmp.Or(t.address, seen.URL)
		}
	})
	if seen.ID != 0 {
		g.host.Record(activity.Wanted(seen, wants[what]))
	}
}

// StandsIn notes that a client has begun to answer a tab's requests for a "file" or a "passkey", or has stopped.
func (g *Guard) StandsIn(ctx context.Context, id int, what string, itself bool) {
	t := g.guarded(ctx, id)
	if t == nil {
		return
	}
	before := t.state.Get()
	t.edit(func() { t.handled[what] = itself })
	if t.state.Get() != before {
		g.Ready(ctx, id)
	}
}

var (
	anyScheme = regexp.MustCompile(`(?i)^\s*[a-z][a-z\d+.-]*:`)
	ownScheme = regexp.MustCompile(`(?i)^\s*(https?|about|blob|data|file|filesystem|javascript|view-source|chrome(-[a-z]+)?):`) // as in kit.js
)

func opensApp(url string) bool { return anyScheme.MatchString(url) && !ownScheme.MatchString(url) }
