package gate0

import (
	"regexp"
	"strings"
)

const (
	tailLines = 10
	tailBytes = 16 << 10
)

var colours = regexp.MustCompile(`\x1b\[[\d;]*m`)

// A tail keeps the end of what is written to it.
type tail struct {
	end []byte
	cut bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.end = append(t.end, data...)
	if excess := len(t.end) - tailBytes; excess > 0 {
		t.end, t.cut = t.end[excess:], true
	}
	return len(data), nil
}

// String is the last few lines, made safe to keep.
func (t *tail) String() string {
	text := string(t.end)
	if t.cut { // Half an address would keep its secrets.
		text = text[max(0, strings.IndexAny(text, " \n")):]
	}
	lines := strings.FieldsFunc(colours.ReplaceAllString(text, ""), func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(0, len(lines)-tailLines):]
	for i, line := range lines {
		lines[i] = safeText(line)
	}
	return strings.Join(lines, "\n")
}
