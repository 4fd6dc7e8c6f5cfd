package chrome

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"tabwarden/chrome/profile"
	"tabwarden/launchd"
)

const (
	profileFlag = "--user-data-dir="
	portFlag    = "--remote-debugging-port="
	pipeFlag    = "--remote-debugging-pipe"
	noSandbox   = "--no-sandbox" // Chrome refuses to run as root without it.
)

// Launch says how to start Chrome.
type Launch struct {
	Install  Install
	Profile  string
	Pinned   string // the folder inside Profile to open, or "" for the one that was used last
	Keychain profile.Keychain
	Pipe     Pipe // or "" for a Chrome that nothing can drive
	Port     int  // of Chrome's own, beside the pipe; 0 for none
	Headless bool
	Args     []string
	Log      string
}

func (l Launch) command(root bool) []string {
	args := []string{
		profileFlag + l.Profile, "--no-first-run", "--no-default-browser-check",
		"--restore-last-session", "--hide-crash-restore-bubble", // Only the two together restore after a crash.
		"--disable-backgrounding-occluded-windows",
		"--enable-aggressive-domstorage-flushing", // Otherwise a login in local storage can be a minute from the disk.
	}
	if l.Pinned != "" {
		args = append(args, "--"+pinnedSwitch+"="+l.Pinned)
	}
	// On a Mac Chrome outlives its last window, and would unload the profile and the extension with it.
	theirs := mergeList(mergeList(l.Args, "disable-features", "DestroyProfileOnBrowserClose"), "enable-features")
	if l.Pipe != "" {
		// A pipe sets navigator.webdriver. The second flag undoes that, and the third hides Chrome's warning about the second.
		args = append(args, pipeFlag, "--test-type")
		theirs = mergeList(theirs, "disable-blink-features", "AutomationControlled")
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
	command := slices.Concat([]string{l.Install.Program}, args, theirs)
	if l.Pipe == "" {
		return command
	}
	return l.Pipe.around(command)
}

// jobStartsWithin is how long a launchd job may take to show as a Chrome.
const jobStartsWithin = 5 * time.Second

// Start launches Chrome so that it outlives us. The channel is closed once the launch can no longer
// come to anything that Holder does not find.
func (l Launch) Start(ctx context.Context) (<-chan struct{}, error) {
	if l.Pipe != "" {
		if err := l.Pipe.create(); err != nil {
			return nil, err
		}
	}
	_ = os.Rename(l.Log, l.Log+".1")
	log, err := os.OpenFile(l.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := l.command(os.Geteuid() == 0)
	if l.Install.Bundle == "" || l.Headless {
		return detach(command, log)
	}
	started := make(chan struct{})
	time.AfterFunc(jobStartsWithin, func() { close(started) })
	return started, launchd.App{Key: l.Profile, Command: command, Env: environment(), Log: l.Log, Plist: l.Log + ".plist"}.Start(ctx)
}

// OpenWindow has the Chrome that already runs on the profile open a blank window of the pinned one.
// Make sure that it answers first, since a second launch kills a Chrome that stays silent.
func (l Launch) OpenWindow() error {
	l.Pipe, l.Port = "", 0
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

// ForbidsDebugging says whether the Chrome that wrote a log ignores its pipe because of a policy.
func ForbidsDebugging(log string) bool {
	file, err := os.Open(log)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return bytes.Contains(start, []byte("remote debugging is disallowed by the system admin"))
}
