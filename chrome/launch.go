package chrome

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"tabwarden/chrome/profile"
)

const (
	profileFlag = "--user-data-dir="
	portFlag    = "--remote-debugging-port="
)

// Launch says how to start Chrome.
type Launch struct {
	Install  Install
	Profile  string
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
		args = append(args, "--no-sandbox") // Chrome refuses to run as root without it.
	}
	args = append(args, l.Args...)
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
	argv := l.command(os.Geteuid() == 0)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Stdout, cmd.Stderr = log, log // A pipe would break when we exit.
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
