package chrome

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"tabwarden/chrome/profile"
)

const (
	profileFlag = "--user-data-dir="
	portFlag    = "--remote-debugging-port="
	noSandbox   = "--no-sandbox" // Chrome refuses to run as root without it.
)

// Launch says how to start Chrome.
type Launch struct {
	Install  Install
	Profile  string
	Pinned   string // the folder inside Profile to open, or "" for the one that was used last
	Keychain profile.Keychain
	Port     int // 0 for none. Chrome's own port 0, like a pipe, would set navigator.webdriver.
	Headless bool
	Exec     bool // even on macOS, where the default is to go through LaunchServices
	Args     []string
	Log      string
}

func (l Launch) command(root bool) []string {
	args := []string{
		profileFlag + l.Profile, "--no-first-run", "--no-default-browser-check",
		"--restore-last-session", "--hide-crash-restore-bubble", // Only the two together restore after a crash.
		"--disable-backgrounding-occluded-windows",
	}
	if l.Pinned != "" {
		args = append(args, "--"+pinnedSwitch+"="+l.Pinned)
	}
	if l.Port != 0 {
		args = append(args, portFlag+strconv.Itoa(l.Port))
	}
	if l.Keychain == profile.MockKeychain {
		args = append(args, "--use-mock-keychain", "--password-store=basic")
	}
	if l.Headless {
		args = append(args, "--headless")
	}
	if root {
		args = append(args, noSandbox)
	}
	// On a Mac Chrome outlives its last window, and would unload the profile and the extension with it.
	args = append(args, mergeFeatures(l.Args, "DestroyProfileOnBrowserClose")...)
	if l.Install.Bundle == "" || l.Exec || l.Headless {
		return append([]string{l.Install.Program}, args...)
	}
	// A child would share our coalition, so macOS could end it with us, and would charge its
	// camera and network permissions to us.
	return append([]string{"/usr/bin/open", "-n", "-g", "-a", l.Install.Bundle, "--stdout", l.Log, "--stderr", l.Log, "--args"}, args...)
}

// Start launches Chrome so that it outlives us. The channel is closed when the command that we ran
// has ended, which may be long before Chrome does: find Chrome itself with Holder.
func (l Launch) Start() (<-chan struct{}, error) {
	_ = os.Rename(l.Log, l.Log+".1")
	log, err := os.OpenFile(l.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return detach(l.command(os.Geteuid() == 0), log)
}

// OpenWindow has the Chrome that already runs on the profile open a blank window of the pinned one.
// Make sure that it answers first, since a second launch kills a Chrome that stays silent.
func (l Launch) OpenWindow() error {
	// Should that Chrome have just ended, this takes its place, so it needs every flag.
	l.Exec = true
	_, err := detach(append(l.command(os.Geteuid() == 0), "--new-window", "about:blank"), nil)
	return err
}

// detach starts a program that outlives us. Its output goes to a file, as a pipe would break when we exit.
func detach(argv []string, log *os.File) (<-chan struct{}, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "/", environment()
	if log != nil {
		cmd.Stdout, cmd.Stderr = log, log
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	return ended, nil
}

// ForbidsDebugging says whether the Chrome that wrote a log kept its port shut because of a policy.
func ForbidsDebugging(log string) bool {
	file, err := os.Open(log)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return bytes.Contains(start, []byte("remote debugging is disallowed by the system admin"))
}
