package profile

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	_ "modernc.org/sqlite" // Chrome keeps cookies in SQLite.
)

// Keychain says where the key to a profile's cookies is. Chrome deletes the cookies that it cannot
// decrypt, so a profile must always start in the mode that it was made in.
type Keychain string

// The modes.
const (
	SystemKeychain Keychain = "system"
	MockKeychain   Keychain = "mock" // a fixed key, which Playwright and Puppeteer choose
)

// The mode is kept inside the profile, so that it moves with it.
const noteFile = "tabwarden.json"

type note struct {
	Version  int      `json:"version"`
	Keychain Keychain `json:"keychain"`
}

// ReadKeychain returns the mode that was recorded, or else the system's.
func ReadKeychain(dir string) (Keychain, error) {
	path := filepath.Join(dir, noteFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return SystemKeychain, nil
	} else if err != nil {
		return "", err
	}
	var n note
	if json.Unmarshal(data, &n) != nil || n.Version != 1 || n.Keychain != SystemKeychain && n.Keychain != MockKeychain {
		return "", fmt.Errorf(`%s must read {"version": 1, "keychain": "mock"} or "system", and a wrong guess would destroy the cookies`, path)
	}
	return n.Keychain, nil
}

// RecordKeychain notes a profile's mode.
func RecordKeychain(dir string, mode Keychain) error {
	data, err := json.Marshal(note{Version: 1, Keychain: mode})
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, noteFile), data, 0o600)
}

// DetectKeychain finds a profile's mode by trying the fixed key on its cookies.
func DetectKeychain(dir, goos string) (Keychain, error) {
	if fileExists(filepath.Join(dir, noteFile)) {
		return ReadKeychain(dir)
	}
	for _, name := range []string{"Network/Cookies", "Cookies"} {
		if path := filepath.Join(Inner(dir), name); fileExists(path) {
			return keychainOfCookies(path, goos)
		}
	}
	return SystemKeychain, nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func keychainOfCookies(path, goos string) (Keychain, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "immutable=1"}).String())
	if err != nil {
		return "", err
	}
	defer db.Close()
	var (
		host   string
		sealed []byte
	)
	err = db.QueryRow(`SELECT host_key, CAST(encrypted_value AS BLOB) FROM cookies WHERE length(encrypted_value) > 0 ORDER BY creation_utc DESC`).Scan(&host, &sealed)
	switch {
	case err == nil && opensWithFixedKey(host, sealed, goos):
		return MockKeychain, nil
	case err == nil || errors.Is(err, sql.ErrNoRows):
		return SystemKeychain, nil
	}
	return "", fmt.Errorf("reading %s: %w", path, err)
}

// opensWithFixedKey decrypts the start of a cookie, where Chrome puts the hash of its host.
func opensWithFixedKey(host string, sealed []byte, goos string) bool {
	password, rounds := "peanuts", 1
	if goos == "darwin" {
		password, rounds = "mock_password", 1003
	}
	key, err := pbkdf2.Key(sha1.New, password, []byte("saltysalt"), rounds, aes.BlockSize)
	sealed, found := bytes.CutPrefix(sealed, []byte("v10"))
	if err != nil || !found || len(sealed) < sha256.Size {
		return false
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return false
	}
	var start [sha256.Size]byte
	cipher.NewCBCDecrypter(block, bytes.Repeat([]byte(" "), aes.BlockSize)).CryptBlocks(start[:], sealed[:sha256.Size])
	return start == sha256.Sum256([]byte(host))
}
