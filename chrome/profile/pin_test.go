package profile

import (
	"os"
	"strings"
	"testing"

	"tabwarden/extension"
)

func TestWhichProfileIsPinned(t *testing.T) {
	const shared = `{"extensions": {"settings": {"` + extension.ID + `": {"path": "/x"}}}}`
	last := func(name string) string { return `{"profile": {"last_used": "` + name + `"}}` }
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a new folder":          {nil, "Default"},
		"the one in use":        {map[string]string{"Local State": last("Profile 1"), "Profile 1/Preferences": "{}", "Default/Preferences": "{}"}, "Profile 1"},
		"the one shared so far": {map[string]string{"Local State": last("Other"), "Other/Preferences": shared, "Default/Secure Preferences": shared}, "Default"},
		"a deleted one":         {map[string]string{"Local State": last("Gone")}, "Default"},
		"a guest":               {map[string]string{"Local State": last("Guest Profile"), "Guest Profile/Preferences": "{}"}, "Default"},
		"outside the folder":    {map[string]string{"Local State": last("..")}, "Default"},
		"the one on record":     {map[string]string{"Local State": last("Other"), "Other/Preferences": "{}", pinFile: `{"version":1,"directory":"Work"}`}, "Work"},
	} {
		if got, err := Pinned(fill(t, t.TempDir(), c.files)); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAPinHoldsAndIsNeverGuessed(t *testing.T) {
	dir := t.TempDir() + "/new"
	must(t, Pin(dir, "Profile 1"), Create(dir))
	if got := read(dir + "/Profile 1/Preferences"); got != firstPreferences || !strings.Contains(got, extension.ID) || fileExists(dir+"/Default") {
		t.Errorf("the first preferences are %q", got)
	}
	for _, name := range []string{"", ".", "..", "a/b", "/a"} {
		if Pin(dir, name) == nil {
			t.Errorf("pinned %q", name)
		}
	}
	for _, text := range []string{"", `{"version":2,"directory":"A"}`, `{"version":1,"directory":"../A"}`} {
		must(t, os.WriteFile(dir+"/"+pinFile, []byte(text), 0o600))
		if _, err := Pinned(dir); err == nil || !strings.Contains(err.Error(), pinFile) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestWhatChromesSettingsSay(t *testing.T) {
	fresh := fill(t, t.TempDir(), map[string]string{"Default/Preferences": firstPreferences, "System Profile/History": "", "ShaderCache/index": ""})
	used := fill(t, t.TempDir(), map[string]string{
		"Default/Preferences": `{"extensions": {}}`,
		"Local State":         `{"was": {"restarted": true}}`,
		"Other/History":       "",
	})
	if Plain(fresh) || Relaunching(fresh) || !Alone(fresh, "Default") || Alone(fresh, "Other") {
		t.Error("a new profile is misread")
	}
	if !Plain(used) || !Relaunching(used) || Alone(used, "Default") {
		t.Error("a used profile is misread")
	}
}
