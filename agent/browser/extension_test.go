package browser

import (
	"os"
	"testing"

	"tabwarden/chrome/profile"
	"tabwarden/extension"
)

func TestJudgeCopy(t *testing.T) {
	home, link := t.TempDir(), t.TempDir()+"/link"
	if err := os.Symlink(home, link); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		live        extension.Copy
		record      profile.Record
		state, code string
	}{
		{extension.Copy{Path: link + "/extension", Enabled: true}, profile.Record{}, "ok", ""},
		{extension.Copy{Path: home + "/extension", Enabled: true}, profile.Record{Disabled: true}, "ok", ""},
		{extension.Copy{}, profile.Record{Path: home + "/extension"}, "missing", "extension_missing"},
		{extension.Copy{}, profile.Record{Disabled: true}, "disabled", "extension_disabled"},
		{extension.Copy{Path: home + "/extension"}, profile.Record{}, "disabled", "extension_disabled"},
		{extension.Copy{Path: home + "/other", Enabled: true}, profile.Record{}, "wrong_path", "extension_wrong_path"},
		{extension.Copy{Path: "/elsewhere/extension", Enabled: true}, profile.Record{}, "wrong_path", "extension_wrong_path"},
	} {
		if state, problem := judgeCopy(c.live, c.record, link+"/extension"); state != c.state || problem.Code != c.code {
			t.Errorf("%+v, %+v: got %s and %+v", c.live, c.record, state, problem)
		}
	}
}
