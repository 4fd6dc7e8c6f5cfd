package policy

import (
	"testing"
)

func TestWhichPagesAreDevTools(t *testing.T) {
	for address, want := range map[string]bool{
		"devtools://devtools/bundled/inspector.html": true, "View-Source: DEV\ttools:devtools": true,
		"https://a.example/devtools:": false, "chrome://settings": false,
	} {
		if IsDevTools(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
