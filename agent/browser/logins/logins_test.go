package logins

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/chrome/profile"
)

const (
	storage = "Default/Local Storage/leveldb/000003.log"
	mail    = "Default/IndexedDB/https_mail.example_0.indexeddb.leveldb/000003.log"
	photo   = "Default/IndexedDB/https_mail.example_0.indexeddb.blob/1/00/1"
	cookies = "Default/Cookies"
)

type rig struct {
	*testing.T
	Keeper
}

// newRig has a profile that is signed in to these sites.
func newRig(t *testing.T, sites ...string) rig {
	r := rig{t, KeeperOf(config.Home(t.TempDir()), filepath.Join(t.TempDir(), "the profile"))}
	for _, name := range []string{storage, mail, photo, "Default/History", "Default/Cache/data", "Local State"} {
		r.write(name, "old")
	}
	r.write("Default/Local Storage/leveldb/CURRENT", "MANIFEST-000001\n")
	r.write("Default/Local Storage/leveldb/MANIFEST-000001", "tables")
	r.sql("CREATE TABLE cookies (host_key, name, expires_utc)")
	for _, site := range sites {
		r.sql(fmt.Sprintf("INSERT INTO cookies VALUES ('%s', 'login', 1e17)", site))
	}
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) path(name string) string { return filepath.Join(r.profile, name) }

func (r rig) write(name, text string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	r.must(os.WriteFile(r.path(name), []byte(text), 0o644))
}

func (r rig) sql(statement string) {
	db, err := sql.Open("sqlite", r.path(cookies))
	r.must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	r.must(err)
}

func (r rig) take() Snapshot {
	r.Helper()
	s, err := r.Take(r.Context())
	r.must(err)
	return s
}

// holds requires the text of files, with "" for one that is absent.
func (r rig) holds(dir string, files map[string]string) {
	r.Helper()
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			r.Errorf("%s in %s holds %q, want %q", name, dir, got, want)
		}
	}
}

func (r rig) lists(want ...int) {
	r.Helper()
	all, err := r.List()
	r.must(err)
	if !slices.EqualFunc(all, want, func(s Snapshot, id int) bool { return s.ID == id }) {
		r.Errorf("listed %+v, want %v", all, want)
	}
}

func TestRestoreReplacesOnlyTheLogins(t *testing.T) {
	r := newRig(t, "a.example")
	r.must(profile.RecordKeychain(r.profile, profile.MockKeychain))
	s := r.take()
	r.holds(s.Path, map[string]string{storage: "old", mail: "old", photo: "old", "Local State": "old", "Default/History": "", "Default/Cache/data": ""})
	if info, _ := os.Stat(s.Path); info.Mode().Perm() != 0o700 || s.Cookies != 1 {
		t.Errorf("took %+v with mode %v", s, info.Mode())
	}

	const newer = "Default/IndexedDB/https_new.example_0/DB"
	for _, name := range []string{storage, mail, newer, cookies, cookies + "-journal", "Default/History", "Local State"} {
		r.write(name, "new")
	}
	r.must(profile.RecordKeychain(r.profile, profile.SystemKeychain))
	aside, err := r.Restore(t.Context(), s)
	r.must(err)
	r.holds(r.profile, map[string]string{storage: "old", mail: "old", newer: "", cookies + "-journal": "", "Default/History": "new", "Local State": "new"})
	r.holds(aside, map[string]string{storage: "new", newer: "new", cookies: "new"})
	if mode, _ := profile.ReadKeychain(r.profile); mode != profile.MockKeychain || r.take().Cookies != 1 || s.Check() != nil {
		t.Errorf("the keychain is %s, and the snapshot: %v", mode, s.Check())
	}
}

func TestRestoreThatIsCutShortLeavesOneWholeProfile(t *testing.T) {
	for steps, want := range []string{"new", "old", "old"} {
		r := newRig(t, "a.example")
		s := r.take()
		r.write(storage, "new")
		r.write(mail, "new")
		r.must(r.build(t.Context(), s, r.profile+building))
		for _, move := range [][2]string{{building, built}, {"", ".aside"}}[:steps] {
			r.must(os.Rename(r.profile+move[0], r.profile+move[1]))
		}
		_, err := r.FinishRestore()
		r.must(err)
		r.holds(r.profile, map[string]string{storage: want, mail: want, "Default/History": "old"})
		if exists(r.profile+building) || exists(r.profile+built) {
			t.Errorf("after %d steps a copy stays", steps)
		}
	}
}

func TestSevenAreKeptAndDamagePushesOutNone(t *testing.T) {
	r := newRig(t, "a.example")
	for range 8 {
		r.take()
	}
	r.lists(8, 7, 6, 5, 4, 3, 2)
	r.must(os.Remove(filepath.Join(r.pathOf(8), storage)))
	if s, err := r.Find(0); s.ID != 7 {
		t.Errorf("the newest good one is %d: %v", s.ID, err)
	}
	if _, err := r.Find(8); err == nil || !strings.Contains(err.Error(), "snapshot 8 is damaged") {
		t.Errorf("got %v", err)
	}
	r.take()
	r.lists(9, 7, 6, 5, 4, 3, 2)

	r.write(cookies, strings.Repeat("damaged", 1000))
	if _, err := r.Take(t.Context()); err == nil || !strings.Contains(err.Error(), "Cookies: it is damaged") {
		t.Errorf("got %v", err)
	}
	r.lists(9, 7, 6, 5, 4, 3, 2)
}

func TestDailySnapshot(t *testing.T) {
	r, start := newRig(t), time.Now()
	after := func(hours time.Duration, want ...int) {
		t.Helper()
		r.must(r.TakeIfDue(t.Context(), start.Add(hours*time.Hour)))
		r.lists(want...)
	}
	after(0)
	r.sql("INSERT INTO cookies VALUES ('a.example', 'login', 0)")
	after(0, 1)
	after(23, 1)
	after(24, 2, 1)
	r.must(r.Disown())
	after(25, 3, 2, 1)
	r.must(r.writeNote(lostFile, "somehow"))
	after(99, 3, 2, 1)
}

func TestSiteThatIsTooLargeIsLeftAsItIs(t *testing.T) {
	defer func(usual int64) { maxBytes = usual }(maxBytes)
	const large = "Default/IndexedDB/https_large.example_0/DB"
	r := newRig(t, "a.example")
	maxBytes = 100_000
	r.write(large, strings.Repeat("x", 100_000))
	s := r.take()
	if !slices.Equal(s.LeftOut, []string{"IndexedDB/https_large.example_0"}) || s.Bytes > maxBytes {
		t.Errorf("took %+v", s)
	}
	r.write(large, "new")
	r.write(mail, "new")
	_, err := r.Restore(t.Context(), s)
	r.must(err)
	r.holds(r.profile, map[string]string{large: "new", mail: "old"})
}

func TestWhatIsALoss(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(rig)
		loss string
	}{
		"nothing":           {func(rig) {}, ""},
		"cleared":           {func(r rig) { r.sql("DELETE FROM cookies") }, ""},
		"another profile":   {func(r rig) { r.must(r.Disown()); r.must(os.RemoveAll(r.profile)) }, ""},
		"another pin":       {func(r rig) { r.must(profile.Pin(r.profile, "Profile 1")) }, ""},
		"garbage":           {func(r rig) { r.write(cookies, strings.Repeat("damaged", 1000)) }, `"Cookies" was damaged`},
		"cut short":         {func(r rig) { r.must(os.Truncate(r.path(cookies), 5000)) }, `"Cookies" was damaged`},
		"empty":             {func(r rig) { r.write(cookies, "") }, "emptied"},
		"deleted":           {func(r rig) { r.must(os.Remove(r.path(cookies))) }, "missing"},
		"no profile":        {func(r rig) { r.must(os.RemoveAll(r.profile)) }, "missing"},
		"bad passwords":     {func(r rig) { r.write("Default/Login Data", strings.Repeat("damaged", 1000)) }, `"Login Data" was damaged`},
		"bad local storage": {func(r rig) { r.write("Default/Local Storage/leveldb/CURRENT", "\x00") }, `"Local Storage" was damaged`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "a.example")
			s := r.take()
			c.do(r)
			_, err := r.Inspect(t.Context())
			r.must(err)
			if loss := r.Loss(); !strings.Contains(loss, c.loss) || (loss == "") != (c.loss == "") {
				t.Fatalf("the loss is %q", loss)
			} else if loss == "" {
				return
			}
			if _, err := r.Take(t.Context()); err == nil || !strings.Contains(err.Error(), "--accept-loss") || r.Problems()[0].Repair == "" {
				t.Errorf("got %v and %+v", err, r.Problems())
			}
			_, err = r.Restore(t.Context(), s)
			r.must(err)
			if expected, err := r.Inspect(t.Context()); len(expected) != 1 || r.Problems() != nil {
				t.Errorf("after the restore: %v, %v and %v", expected, err, r.Problems())
			}
		})
	}
}

func TestCookiesThatChromeCannotRead(t *testing.T) {
	for surviving, lost := range []bool{true, true, false, false, false} {
		r := newRig(t, "a", "b", "c", "d")
		r.sql("INSERT INTO cookies VALUES ('expired', 'login', 1), ('for this run', 'login', 0)")
		expected, err := r.Inspect(t.Context())
		r.must(err)
		r.must(r.Compare(expected, expected[:surviving]))
		if problems := r.Problems(); (problems != nil) != lost || lost && problems[0].Repair != "" { // There is no snapshot.
			t.Errorf("with %d of 4 sites: %+v", surviving, problems)
		}
	}
}
