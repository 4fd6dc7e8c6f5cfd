package mover

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"tabwarden/agent/model/health"
)

func download(t *testing.T, to string) Order {
	t.Helper()
	from := filepath.Join(t.TempDir(), "report.txt")
	if err := os.WriteFile(from, []byte(from), 0o600); err != nil {
		t.Fatal(err)
	}
	return Order{GUID: from, From: from, To: to}
}

func TestEachWhoWantsAFileGetsItAndNoOtherIsReplaced(t *testing.T) {
	var m Mover
	dir := t.TempDir()
	first, second := download(t, dir+"/new/a.txt"), download(t, dir+"/new/a.txt")
	elsewhere := first
	elsewhere.To = dir + "/other/b.txt"
	for _, step := range []struct {
		order Order
		want  string
		first bool
	}{{first, "/new/a.txt", true}, {first, "/new/a.txt", false}, {elsewhere, "/other/b.txt", false}, {second, "/new/a-1.txt", true}} {
		path, first, err := m.Move(t.Context(), step.order)
		if text, _ := os.ReadFile(path); err != nil || path != dir+step.want || first != step.first || string(text) != step.order.From {
			t.Errorf("%+v: got %s with %q, %v, %v", step, path, text, first, err)
		}
	}
}

func TestAFileThatIsInPlaceKeepsItsName(t *testing.T) {
	link := t.TempDir() + "/link"
	order := download(t, link+"/report.txt")
	if err := os.Symlink(filepath.Dir(order.From), link); err != nil {
		t.Fatal(err)
	}
	if path, _, err := new(Mover).Move(t.Context(), order); path != order.To || err != nil {
		t.Errorf("got %s, %v", path, err)
	}
}

func TestAPrivacyPromptIsNamedAndStallsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answered := make(chan struct{})
		m := Mover{open: func(folder string) error {
			<-answered
			return openFolder(folder)
		}}
		order := download(t, t.TempDir()+"/a.txt")
		path, _, err := m.Move(t.Context(), order)
		if problems := m.Problems(); err == nil || path != order.From || len(problems) != 1 || problems[0].Code != health.PrivacyRefused.Code {
			t.Errorf("got %s, %v and %+v", path, err, problems)
		}
		close(answered)
		if problems, _ := m.Examine(t.Context()); problems != nil {
			t.Errorf("once it is answered: %+v", problems)
		}
	})
}
