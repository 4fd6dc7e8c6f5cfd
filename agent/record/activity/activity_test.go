package activity

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tabwarden/agent/model"
)

func TestChanges(t *testing.T) {
	one := func(session string, origin model.Origin) []model.Tab {
		tab := model.Tab{ID: 7, URL: "https://ann:secret@example.com/a?secret", Origin: origin}
		if session != "" {
			tab.Group = model.Group{Title: model.Title(session), Color: "yellow"}
		}
		return []model.Tab{tab}
	}
	none, persons, shops := []model.Tab{}, one("", ""), one("shop", model.Opened)
	for _, c := range []struct {
		before, after []model.Tab
		want          []string
	}{
		{nil, shops, nil},
		{shops, shops, nil},
		{none, persons, nil},
		{persons, none, nil},
		{none, shops, []string{"shop opened"}},
		{persons, one("shop", model.Given), []string{"shop given"}},
		{shops, persons, []string{"shop lost"}},
		{shops, none, []string{"shop closed"}},
		{shops, one("bank", model.Opened), []string{"shop lost", "bank given"}},
	} {
		var got []string
		for _, e := range Changes(model.Strip{Tabs: c.before}, model.Strip{Tabs: c.after}) {
			if got = append(got, e.Session+" "+e.Kind); e.Tab != 7 || e.URL != "https://example.com/a" {
				t.Errorf("recorded %+v", e)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v to %v: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestRecordOfVersion1CutShort(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	log := &Log{Path: filepath.Join(dir, "activity-v1.jsonl")}
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	got, err := log.Read("", 0)
	if diff := cmp.Diff([]Event{
		{Version: 1, Time: noon, Session: "shop", Kind: "opened", Tab: 7, URL: "https://example.com/"},
		{Version: 1, Time: noon, Session: "bank", Kind: "refused", Method: "Page.crash", Why: "no"},
	}, got); diff != "" {
		t.Error(err, diff)
	}
	err = log.Add(Refusal("shop", "Browser.crash", "no"))
	if got, _ := log.Read("shop", 0); len(got) != 2 || got[1].Method != "Browser.crash" {
		t.Errorf("after adding one, shop has %+v, %v", got, err)
	}
}

func TestOlderFileOfTheFirstReleaseIsRead(t *testing.T) {
	log := &Log{Path: filepath.Join(t.TempDir(), "activity.jsonl")}
	old, _ := os.ReadFile("testdata/activity-v1.jsonl")
	if err := errors.Join(os.WriteFile(log.Path+".1", old, 0o600), log.Add(Refusal("shop", "Browser.crash", "no"))); err != nil {
		t.Fatal(err)
	}
	if got, _ := log.Read("shop", 0); len(got) != 2 || got[0].Kind != "opened" || got[1].Kind != "refused" {
		t.Errorf("got %+v", got)
	}
}

func TestRecordIsBoundedAndKeepsTheLatest(t *testing.T) {
	const rounds, each, maxFile = 40, 200, maxMegabytes << 20
	dir := t.TempDir()
	log := &Log{Path: filepath.Join(dir, "activity.jsonl")}
	for round := range rounds {
		event := Refusal("shop", fmt.Sprint(round), strings.Repeat("x", 5000))
		if err := log.Add(slices.Repeat([]Event{event}, each)...); err != nil {
			t.Fatal(err)
		}
	}
	files, _ := filepath.Glob(dir + "/*")
	for deadline := time.Now().Add(10 * time.Second); len(files) > 2 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		files, _ = filepath.Glob(dir + "/*") // Old ones are deleted in the background.
	}
	for _, file := range files {
		if data, _ := os.ReadFile(file); len(data) > maxFile || len(files) != 2 {
			t.Errorf("%s, one of %d files, has %d bytes", file, len(files), len(data))
		}
	}
	all, _ := log.Read("", 0)
	last, err := log.Read("", 1)
	if len(all) < maxFile/500 || len(all) >= rounds*each || len(last) != 1 || last[0].Method != fmt.Sprint(rounds-1) {
		t.Errorf("kept %d events, the last being %+v, %v", len(all), last, err)
	}
}
