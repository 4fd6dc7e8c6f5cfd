// Package chrome finds, launches, adopts, identifies and stops Chrome.
package chrome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"howett.net/plist"
)

// minVersion is the first Chrome that installs an extension through its debugging port.
const minVersion = 149

// ErrTooOld is wrapped by the error about a Chrome that is too old.
var ErrTooOld = fmt.Errorf("tabwarden needs version %d or newer", minVersion)

var versionPattern = regexp.MustCompile(`(\d+)\.\d+\.\d+\.\d+`)

// Install is a Chrome on disk.
type Install struct {
	Program string
	Bundle  string // the .app around Program, on macOS
}

// Find returns the Chrome at path, or with no path the best one installed.
func Find(ctx context.Context, path string) (Install, error) {
	if path != "" {
		return inspect(ctx, path)
	}
	home, _ := os.UserHomeDir()
	return firstUsable(ctx, candidates(runtime.GOOS, home))
}

func firstUsable(ctx context.Context, paths []string) (Install, error) {
	var tooOld error
	for _, path := range paths {
		install, err := inspect(ctx, path)
		if err == nil {
			return install, nil
		}
		if tooOld == nil && errors.Is(err, ErrTooOld) {
			tooOld = err
		}
	}
	if tooOld != nil {
		return Install{}, tooOld
	}
	return Install{}, errors.New("neither Google Chrome nor Chromium is installed")
}

func candidates(goos, home string) []string {
	if goos != "darwin" {
		return []string{"google-chrome", "google-chrome-stable", "google-chrome-beta", "google-chrome-unstable", "chromium", "chromium-browser"}
	}
	var apps []string
	for _, name := range []string{"Google Chrome", "Google Chrome Beta", "Google Chrome Dev", "Google Chrome Canary", "Google Chrome for Testing", "Chromium"} {
		apps = append(apps, "/Applications/"+name+".app", filepath.Join(home, "Applications", name+".app"))
	}
	return apps
}

func inspect(ctx context.Context, path string) (Install, error) {
	if bundle, _, inside := strings.Cut(path, ".app/Contents/MacOS/"); inside {
		return inspectBundle(bundle + ".app")
	}
	if path = filepath.Clean(path); strings.HasSuffix(path, ".app") {
		return inspectBundle(path)
	}
	program, err := exec.LookPath(path)
	if err != nil {
		return Install{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	version, err := cmd.Output()
	if err != nil {
		return Install{}, fmt.Errorf("%s --version: %w", program, err)
	}
	return Install{Program: program}, checkVersion(program, string(version))
}

func inspectBundle(bundle string) (Install, error) {
	data, err := os.ReadFile(filepath.Join(bundle, "Contents", "Info.plist"))
	if err != nil {
		return Install{}, err
	}
	var info struct{ CFBundleExecutable, CFBundleShortVersionString string }
	if _, err := plist.Unmarshal(data, &info); err != nil {
		return Install{}, fmt.Errorf("%s: %w", bundle, err)
	}
	install := Install{Program: filepath.Join(bundle, "Contents", "MacOS", info.CFBundleExecutable), Bundle: bundle}
	return install, checkVersion(bundle, info.CFBundleShortVersionString)
}

func checkVersion(name, text string) error {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return fmt.Errorf("%s does not report a Chrome version", name)
	}
	if major, _ := strconv.Atoi(match[1]); major < minVersion {
		return fmt.Errorf("%s is version %s, and %w", name, match[0], ErrTooOld)
	}
	return nil
}
