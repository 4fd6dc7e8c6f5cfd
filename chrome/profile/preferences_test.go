package profile

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestInspect(t *testing.T) {
	for settings, want := range map[string]Record{
		`"ours":{"path":"/e"}`:                       {"/e", false},
		`"ours":{"path":"/e","disable_reasons":[]}`:  {"/e", false},
		`"ours":{"path":"/e","disable_reasons":0}`:   {"/e", false},
		`"ours":{"path":"/e","disable_reasons":[1]}`: {"/e", true},
		`"ours":{"path":"/e","disable_reasons":4}`:   {"/e", true},
		`"odd":{"path":7},"ours":{"path":"/e"}`:      {"/e", false},
		`"other":{"path":"/o"}`:                      {},
	} {
		for _, name := range []string{"Default/Preferences", "Default/Secure Preferences"} {
			files := map[string]string{"Default/Preferences": "{}", "Default/Secure Preferences": "{}"}
			files[name] = `{"extensions":{"settings":{` + settings + `}}}`
			if got, corrupt := Inspect(fill(t, t.TempDir(), files), "ours"); got != want || corrupt != nil {
				t.Errorf("%s in %s: got %+v, %q", settings, name, got, corrupt)
			}
		}
	}
}

func TestInspectNamesCorruptFiles(t *testing.T) {
	dir := fill(t, t.TempDir(), map[string]string{"Local State": "", "Default/Preferences": `{"exten`})
	if _, got := Inspect(dir, "ours"); !slices.Equal(got, []string{filepath.Join(dir, "Local State"), filepath.Join(dir, "Default/Preferences")}) {
		t.Errorf("got %q", got)
	}
}
