package profile

import "testing"

func TestKeychainNote(t *testing.T) {
	for text, want := range map[string]Keychain{
		`{"version": 1, "keychain": "mock"}`:   MockKeychain,
		`{"version": 1, "keychain": "system"}`: SystemKeychain,
		`{"version": 2, "keychain": "mock"}`:   "",
		`{"version": 1, "keychain": "Mock"}`:   "",
		`{"version": 1}`:                       "",
		``:                                     "",
	} {
		dir := fill(t, t.TempDir(), map[string]string{noteFile: text})
		got, err := ReadKeychain(dir)
		if detected, _ := DetectKeychain(dir, "darwin"); got != want || detected != want || (err == nil) != (want != "") {
			t.Errorf("%s: read %q, %v, and detected %q", text, got, err, detected)
		}
	}
}

func TestKeychainMovesWithTheProfile(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	if got, err := ReadKeychain(from); got != SystemKeychain {
		t.Errorf("with no note: got %q, %v", got, err)
	}
	must(t, RecordKeychain(from, MockKeychain), Copy(t.Context(), from, to))
	if got, err := ReadKeychain(to); got != MockKeychain {
		t.Errorf("in the copy: got %q, %v", got, err)
	}
}

func TestUnreadableCookiesAreNoGroundForAGuess(t *testing.T) {
	if got, err := DetectKeychain(t.TempDir(), "linux"); got != SystemKeychain {
		t.Errorf("with no cookies: got %q, %v", got, err)
	}
	dir := fill(t, t.TempDir(), map[string]string{"Default/Cookies": "not a database"})
	if got, err := DetectKeychain(dir, "linux"); err == nil {
		t.Errorf("guessed %q", got)
	}
}
