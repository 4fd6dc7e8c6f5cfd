package gate0

import "tabwarden/agent/model/plain"

// The most characters that a verdict keeps of one piece of text.
const (
	maxTitle = 200
	maxText  = 500
)

// safeText makes a label or an error's text plain, and takes the secrets out of any address in it.
func safeText(text string) string { return plain.Line(plain.Text(text), maxText) }

func safeAddress(url string) string { return plain.Line(plain.Address(url), maxText) }

func safeTitle(title string) string { return plain.Line(plain.Title(title), maxTitle) }
