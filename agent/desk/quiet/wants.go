package quiet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
)

// repeatAfter is how long a tab's asking for the same again is not recorded.
const repeatAfter = 10 * time.Second

// wants finishes "The page wanted …" for each name that the scripts use. No word of a page's own
// reaches the record, since chats are told of it.
var wants = map[string]string{
	"account":            "to sign in with an account that Chrome offers",
	"app":                "to open another app",
	"bluetooth":          "a Bluetooth device",
	"camera":             "the camera or the microphone",
	"certificate":        "one of the person's client certificates",
	"device":             "a connected device",
	"file":               "a file to be chosen",
	"file-access":        "to open or save a file or a folder",
	"fullscreen":         "the full screen",
	"identity":           "a digital identity document",
	"install":            "to be installed, or to handle a kind of link",
	"large-copy":         "to copy more than the 16 MiB that a session's clipboard holds",
	"leave":              "to keep unsaved changes, so it stays; navigating the tab directly lets you answer for it",
	"link":               "to open a link in a new tab, and was gone before that was done; open its address yourself",
	"local-network":      "to reach this computer or its network, which only the person can allow, in the tab",
	"location":           "the person's location",
	"notifications":      "to send notifications",
	"passkey":            "a passkey",
	"password":           "the password that its server or a proxy asks for",
	"payment":            "a payment",
	"pdf":                "to save a PDF with the viewer's dialog; a link with the download attribute needs none",
	"permission":         "a permission that the person has not decided on",
	"picture-in-picture": "a picture-in-picture window",
	"pointer":            "to take over the pointer or the keyboard",
	"print":              "to print",
	"screen":             "to share the screen",
	"share":              "to share something with another app",
}

// wanted records what a page had to do without.
func (g *Guard) wanted(t *tab, what string) {
	var (
		seen model.Tab
		news bool
	)
	t.edit(func() {
		if news = wants[what] != "" && !t.handled[what] && time.Since(t.wants[what]) > repeatAfter; news {
			seen, t.wants[what] = t.seen, time.Now()
			seen.URL = cmp.Or(t.address, seen.URL)
		}
	})
	if news {
		g.host.Record(activity.Wanted(seen, wants[what]))
	}
}

// stop is the ending of a load that would have raised one of the wants.
type stop struct {
	what string
	at   time.Time
}

// stopping is wanted, for a load that is about to be ended.
func (g *Guard) stopping(t *tab, what string) {
	t.edit(func() { t.stopped = stop{what, time.Now()} })
	g.wanted(t, what)
}

// Stopped returns why a load in a tab has been ended since a time, or nil if none has.
func (g *Guard) Stopped(id int, since time.Time) (why error) {
	if t := g.tabs.Get()[id]; t != nil {
		t.edit(func() {
			if t.stopped.at.After(since) {
				why = fmt.Errorf("net::ERR_ABORTED: the site wanted %s, which a tab that is behind cannot have: ask the person", wants[t.stopped.what])
			}
		})
	}
	return why
}

// standIns says which of the wants a client can answer itself with each domain of the protocol.
var standIns = map[string]string{
	"DeviceAccess":       "bluetooth",
	"DigitalCredentials": "identity",
	"FedCm":              "account",
	"Page":               "file",
	"WebAuthn":           "passkey",
}

// StandsIn notes that a client has begun to answer a tab's requests with a domain, or has stopped.
func (g *Guard) StandsIn(ctx context.Context, id int, domain string, itself bool) {
	t, what := g.guarded(ctx, id), standIns[domain]
	if t == nil {
		return
	}
	before := t.state.Get()
	t.edit(func() {
		if delete(t.handled, what); itself {
			t.handled[what] = true
		}
	})
	if t.state.Get() != before {
		g.Ready(ctx, id)
	}
}
