package alerts

import (
	"crypto/rand"
	"os"
	"regexp"
	"strings"
	"time"

	"tabwarden/agent/model/plain"
)

const maxMessage = 1000 // characters

// Alert is what a destination gets, as JSON. Scripts depend on the fields and on the events' names.
type Alert struct {
	Event   string    `json:"event"`
	Message string    `json:"message"`
	Host    string    `json:"host"`
	Time    time.Time `json:"time"`
	ID      string    `json:"id"`   // the same in each try, so that a receiver can drop a repeat
	Text    string    `json:"text"` // the host and the message, as Slack takes them

	Session  string    `json:"session,omitempty"`
	Reason   string    `json:"reason,omitempty"` // Gate 0's, or how Chrome ended
	Code     string    `json:"code,omitempty"`   // of a problem
	Fix      string    `json:"fix,omitempty"`
	ExitCode int       `json:"exit_code,omitempty"` // of a job
	Count    int       `json:"count,omitempty"`     // of failures or restarts
	Since    time.Time `json:"since,omitzero"`      // when the start of what has ended was alerted
	Missed   int       `json:"missed,omitempty"`    // alerts before this one that were given up on
}

// Left as they are, these would let a session's words mention a whole channel or disguise a link.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// sealed is the alert as it leaves the machine.
func (a Alert) sealed(now time.Time) Alert {
	a.Host, _ = os.Hostname()
	a.Time, a.ID = now.Truncate(time.Millisecond), rand.Text()
	a.Message = plain.Line(withoutTokens(a.Message), maxMessage)
	a.Text = slackEscapes.Replace(a.Host + ": " + a.Message)
	return a
}

var (
	address = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+.-]*://[^\s"'<>]*[^\s"'<>.,;:)]`)
	token   = regexp.MustCompile(`(?i)\b[0-9a-f]{32,}\b`)
)

// withoutTokens keeps what plain.Address does of a web page's address, and no other address.
func withoutTokens(text string) string {
	text = address.ReplaceAllStringFunc(text, func(url string) string {
		if strings.HasPrefix(strings.ToLower(url), "http") {
			return url
		}
		return "…"
	})
	return token.ReplaceAllString(plain.Text(text), "…")
}

// withoutAddresses is for an error, in which an address may be a secret or that of the person's tab.
func withoutAddresses(text string) string { return address.ReplaceAllString(text, "…") }
