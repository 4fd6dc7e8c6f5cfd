// Package chrometest starts a real headed Chrome for a test, on a display of its own.
package chrometest

import (
	"bufio"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"tabwarden/chrome"
	"tabwarden/chrome/profile"
)

// Start launches Chrome and stops it when the test ends. It returns its debugging port.
func Start(t *testing.T) (port int) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("starting Chrome, which `make test` installs: %v", err)
		}
	}
	dir, err := os.MkdirTemp("", "chrometest")
	check(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if runtime.GOOS == "linux" {
		check(startDisplay(t))
	}
	install, err := chrome.Find(t.Context(), "")
	check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	port = listener.Addr().(*net.TCPAddr).Port
	check(listener.Close())

	launch := chrome.Launch{
		Install: install, Profile: filepath.Join(dir, "profile"), Keychain: profile.MockKeychain, Port: port, Log: filepath.Join(dir, "log"),
		Args: []string{"--disable-gpu", "--disable-background-networking", "--disable-component-update"},
	}
	_, err = launch.Start()
	check(err)
	t.Cleanup(func() {
		if holder, _ := chrome.Holder(launch.Profile); holder != nil {
			check(holder.Stop(context.Background()))
		}
	})
	for deadline := time.Now().Add(time.Minute); !chrome.Listening(port); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(launch.Log)
			t.Fatalf("Chrome did not open its port:\n%s", log)
		}
	}
	return port
}

func startDisplay(t *testing.T) error {
	screen := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp")
	out, err := screen.StdoutPipe()
	if err == nil {
		err = screen.Start()
	}
	if err != nil {
		return err
	}
	t.Cleanup(func() {
		_ = screen.Process.Signal(os.Interrupt)
		_ = screen.Wait()
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	return err
}
