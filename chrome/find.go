// Package chrome finds, launches, adopts, identifies and stops Chrome.
package chrome

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"howett.net/plist"
)

// minVersion is the first Chrome that installs an extension over DevTools with no further flag.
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

// FindPrivate returns a Chrome that macOS does not take for the person's own, which would show in the Dock
// and get other apps' links. A headless shell runs no extension.
func FindPrivate(ctx context.Context, withExtensions bool) (Install, error) {
	home, _ := os.UserHomeDir()
	return firstUsable(ctx, privateCandidates(runtime.GOOS, home, withExtensions))
}

// IsShell says whether it is a headless shell.
func (i Install) IsShell() bool { return strings.Contains(filepath.Base(i.Program), "headless") }

// privateCandidates also has the copies that Playwright and Puppeteer keep, the newest first.
func privateCandidates(goos, home string, withExtensions bool) (paths []string) {
	if goos != "darwin" {
		return nil
	}
	names := []string{"Google Chrome for Testing.app"}
	if !withExtensions {
		names = append(names, "chrome-headless-shell")
	}
	for _, name := range names {
		paths = append(paths, "/Applications/"+name, filepath.Join(home, "Applications", name), name)
		for _, cache := range []string{"Library/Caches/ms-playwright/*/*", ".cache/puppeteer/*/*/*"} {
			found, _ := fs.Glob(os.DirFS(home), cache+"/"+name) // The pattern is good.
			for _, path := range slices.Backward(found) {
				paths = append(paths, filepath.Join(home, path))
			}
		}
	}
	return paths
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

// bundleOf returns the .app that a path names, or that it names the program of.
func bundleOf(path string) (bundle string, ok bool) {
	if bundle, _, inside := strings.Cut(path, ".app/Contents/MacOS/"); inside {
		return bundle + ".app", true
	}
	path = filepath.Clean(path)
	return path, strings.HasSuffix(path, ".app")
}

func inspect(ctx context.Context, path string) (Install, error) {
	if bundle, isBundle := bundleOf(path); isBundle {
		return inspectBundle(bundle)
	}
	program, err := exec.LookPath(filepath.Clean(path))
	if err != nil {
		return Install{}, err
	}
	install := Install{Program: program}
	version, err := install.Version(ctx)
	if err != nil {
		return Install{}, err
	}
	return install, checkVersion(program, version)
}

// Version is the version that is on disk now, or "" if the program reports none of Chrome's kind.
func (i Install) Version(ctx context.Context) (string, error) {
	if i.Bundle != "" {
		info, err := readInfo(i.Bundle)
		return info.CFBundleShortVersionString, err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, i.Program, "--version")
	cmd.WaitDelay = time.Second
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", i.Program, err)
	}
	return versionPattern.FindString(string(text)), nil
}

type bundleInfo struct{ CFBundleExecutable, CFBundleShortVersionString string }

func readInfo(bundle string) (info bundleInfo, err error) {
	data, err := os.ReadFile(filepath.Join(bundle, "Contents", "Info.plist"))
	if err != nil {
		return info, err
	}
	if _, err := plist.Unmarshal(data, &info); err != nil {
		return info, fmt.Errorf("%s: %w", bundle, err)
	}
	return info, nil
}

func inspectBundle(bundle string) (Install, error) {
	info, err := readInfo(bundle)
	if err != nil {
		return Install{}, err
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

// Newer says whether one version of Chrome is later than another.
func Newer(version, than string) bool {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(version, ".") {
			n, _ := strconv.Atoi(part)
			parts = append(parts, n)
		}
		return parts
	}
	return than != "" && slices.Compare(numbers(version), numbers(than)) > 0
}
