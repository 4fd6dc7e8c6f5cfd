// Package config knows the home folder and the two files that steer the agent: config.toml, which
// the person writes, and state.json, which the agent writes.
package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// Home is the folder that holds everything, as an absolute path.
type Home string

// FindHome returns the home, and makes it if need be.
func FindHome() (Home, error) {
	home, err := LocateHome()
	if err != nil {
		return "", err
	}
	if err := makePrivate(string(home)); err != nil {
		return "", fmt.Errorf("cannot use the home folder: %w: set TABWARDEN_HOME to a folder of your own", err)
	}
	return home, nil
}

// LocateHome says where the home is or would be, and touches nothing.
func LocateHome() (Home, error) {
	dir := os.Getenv("TABWARDEN_HOME")
	if dir == "" {
		root, err := os.UserConfigDir()
		if err != nil {
			return "", fmt.Errorf("%w: set TABWARDEN_HOME", err)
		}
		dir = filepath.Join(root, "tabwarden")
	}
	dir, err := filepath.Abs(expandTilde(dir))
	if err != nil {
		return "", fmt.Errorf("%w: set TABWARDEN_HOME to a whole path", err)
	}
	return Home(dir), nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode().Perm() != 0o700:
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// The files and folders of a home.
const (
	ConfigFile   = "config.toml"
	StateFile    = "state.json"
	SessionsFile = "sessions.json"
	RecordFile   = "verdicts.db"
	ActivityFile = "activity.db"
	JournalFile  = "journal.json"
	ChromeFile   = "chrome.json"
	DistressFile = "agent.distress"
	AgentLock    = "agent.lock"
	PipeDir      = "pipe"
	SnapshotsDir = "snapshots"
	ChatsDir     = "chats"
	ExtensionDir = "extension"
	LogDir       = "logs"
	AgentLog     = "logs/agent.log"
	CrashLog     = "logs/crash.log"
	ChromeLog    = "logs/chrome.log"
)

// Path returns the path of something in the home.
func (h Home) Path(name string) string { return filepath.Join(string(h), name) }

// maxSocketPath is macOS's limit. Linux allows four bytes more.
const maxSocketPath = 103

// Socket returns the path of the agent's control socket.
func (h Home) Socket() (string, error) {
	if path := h.Path("agent.sock"); len(path) <= maxSocketPath {
		return path, nil
	}
	// Not TMPDIR, which differs between a service and a shell.
	dir := fmt.Sprintf("/tmp/tabwarden-%d", os.Geteuid())
	sum := sha256.Sum256([]byte(h))
	return fmt.Sprintf("%s/%x.sock", dir, sum[:8]), makePrivate(dir)
}
