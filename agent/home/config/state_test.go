package config

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestStateIsChosenOnce(t *testing.T) {
	home := Home(t.TempDir())
	first, err := home.State()
	if err != nil || first.Secret == "" || first.GatewayPort < 1024 {
		t.Fatalf("got %+v, %v", first, err)
	}
	if again, _ := home.State(); !cmp.Equal(first, again) {
		t.Errorf("first %+v, then %+v", first, again)
	}
	if other, _ := Home(t.TempDir()).State(); other.Secret == first.Secret {
		t.Error("two homes share a secret")
	}
	if info, err := os.Stat(home.Path(StateFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	home, secrets := Home(t.TempDir()), make([]string, 12)
	var edits sync.WaitGroup
	for i := range secrets {
		edits.Go(func() {
			s, _ := home.EditState(func(s *State) { s.Paused = append(s.Paused, fmt.Sprint(i)) })
			secrets[i] = s.Secret
		})
	}
	edits.Wait()
	s, err := home.State()
	if err != nil || len(s.Paused) != len(secrets) || strings.Join(secrets, "") != strings.Repeat(s.Secret, len(secrets)) {
		t.Errorf("got %+v, %v, after the secrets %q", s, err, secrets)
	}
}

func TestStateOfVersion1(t *testing.T) {
	fixture := contents(t, "testdata/state-v1.json")
	home := homeWith(t, StateFile, fixture)
	got, err := home.State()
	want := State{
		Version: 1, Secret: "not a secret", DebugPort: 20001, GatewayPort: 20002, MachineID: "0123456789abcdef",
		Stopped: true, SigningIn: true, PausedAll: true, Paused: []string{"shop"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || contents(t, home.Path(StateFile)) != fixture {
		t.Error(err, diff)
	}
}

func TestUnreadableStateIsLeftUntouched(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "corrupt",
		`{}`:                                    "corrupt",
		`{"version": 1, "sec`:                   "corrupt",
		`{"version": 1, "gateway_port": "x"}`:   "corrupt",
		`{"version": 2, "gateway_port": "new"}`: "upgrade tabwarden",
	} {
		home := homeWith(t, StateFile, text)
		_, err := home.State()
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrCorrupt) != (want == "corrupt") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
		if now := contents(t, home.Path(StateFile)); now != text {
			t.Errorf("%s became %s", text, now)
		}
	}
}

func TestFullDiskKeepsTheOldState(t *testing.T) {
	// A limit on file size holds for a whole process, so the test runs itself again as a child.
	if dir := os.Getenv("FULL_DISK_HOME"); dir != "" {
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 16, Max: 16})
		_, readErr := Home(dir).State()
		_, editErr := Home(dir).EditState(func(s *State) { s.Paused = nil })
		fmt.Println(readErr, errors.Is(editErr, syscall.EFBIG))
		syscall.Exit(0)
	}
	fixture := contents(t, "testdata/state-v1.json")
	home := homeWith(t, StateFile, fixture)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "FULL_DISK_HOME="+string(home))
	if out, err := child.CombinedOutput(); string(out) != "<nil> true\n" {
		t.Errorf("reading should work and editing fail: %s, %v", out, err)
	}
	if files, _ := os.ReadDir(string(home)); contents(t, home.Path(StateFile)) != fixture || len(files) != 2 {
		t.Errorf("want the old file and its lock, got %v", files)
	}
}
