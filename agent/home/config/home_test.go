package config

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindHome(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Chdir(user)
	settings, _ := os.UserConfigDir()
	if err := os.Mkdir("open", 0o755); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]string{"": filepath.Join(settings, "tabwarden"), "~/a/b": user + "/a/b", "open": user + "/open"} {
		t.Setenv("TABWARDEN_HOME", variable)
		home, err := FindHome()
		if info, _ := os.Stat(want); string(home) != want || info == nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%q: got %s, %v; want %s with mode 0700", variable, home, err, want)
		}
	}
	t.Setenv("TABWARDEN_HOME", homeWith(t, "file", "").Path("file"))
	if _, err := FindHome(); err == nil || !strings.Contains(err.Error(), "TABWARDEN_HOME") {
		t.Errorf("a file as the home: %v", err)
	}
}

func TestSocket(t *testing.T) {
	if path, err := Home("/short").Socket(); path != "/short/agent.sock" {
		t.Errorf("got %s, %v", path, err)
	}
	long := Home(filepath.Join(t.TempDir(), strings.Repeat("x", maxSocketPath)))
	path, err := long.Socket()
	again, _ := long.Socket()
	other, _ := (long + "2").Socket()
	if err != nil || path != again || path == other {
		t.Fatalf("got %s, %v; then %s; and for another home %s", path, err, again, other)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
}

func TestPlatformUUID(t *testing.T) {
	for report, want := range map[string]string{
		"  \"IOPlatformSerialNumber\" = \"C02\"\n  \"IOPlatformUUID\" = \"0A1B2C3D-0000-1111-2222-ABCDEF012345\"\n": "0A1B2C3D-0000-1111-2222-ABCDEF012345",
		`"IOPlatformSerialNumber" = "C02"`: "",
		`"IOPlatformUUID" = ""`:            "",
	} {
		if got := platformUUID(report); got != want {
			t.Errorf("%s: got %q", report, got)
		}
	}
}
