package private

import (
	_ "embed"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"tabwarden/chrome"
	"tabwarden/chrome/cdp"
)

//go:embed guard.sh
var guardScript string

// flags make Chrome quiet, and as a client that had launched it would expect: pages run at full speed,
// may open popups, and load afresh on Back.
var flags = strings.Fields(`--headless --remote-debugging-pipe --no-startup-window --no-first-run --no-default-browser-check
	--use-mock-keychain --password-store=basic --mute-audio --disable-sync --disable-breakpad --disable-default-apps
	--disable-background-networking --disable-component-update --disable-component-extensions-with-background-pages
	--disable-field-trial-config --disable-search-engine-choice-screen --disable-client-side-phishing-detection
	--disable-back-forward-cache --disable-popup-blocking --disable-prompt-on-repost --disable-hang-monitor
	--disable-background-timer-throttling --disable-backgrounding-occluded-windows --disable-renderer-backgrounding
	--disable-ipc-flooding-protection --allow-pre-commit-input
	--disable-features=DestroyProfileOnBrowserClose,MediaRouter,DialMediaRouteProvider,OptimizationHints,PaintHolding,Translate`)

// commandLine puts our flags after the person's, so that ours win, and leaves out any address of theirs to open.
func commandLine(command []string, folder string, root bool) []string {
	theirs := slices.DeleteFunc(slices.Clone(command[1:]), func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	line := slices.Concat(command[:1], theirs, chrome.Throwaway(flags), []string{"--user-data-dir=" + filepath.Join(folder, "profile"), "--profile-directory=Default"})
	if root {
		line = append(line, "--no-sandbox") // Chrome refuses to run as root without it.
	}
	return line
}

// process is a running Chrome, with its folder and the script that guards both.
type process struct {
	folder             string
	guard              *exec.Cmd
	lifeline, to, from *os.File
}

// Not in the home or TMPDIR: Chrome makes a socket there, whose path must be short.
const folderRoot, folderPrefix = "/tmp", "tabwarden-private-"

func launch(command []string) (p *process, err error) {
	folder, err := os.MkdirTemp(folderRoot, folderPrefix)
	if err != nil {
		return nil, err
	}
	p = &process{folder: folder}
	var theirs [3]*os.File
	var failures [4]error
	theirs[0], p.lifeline, failures[0] = os.Pipe()
	theirs[1], p.to, failures[1] = os.Pipe()
	p.from, theirs[2], failures[2] = os.Pipe()
	failures[3] = p.keepDownloads()
	defer closeAll(theirs[:]...)
	if err = errors.Join(failures[:]...); err == nil {
		p.guard = exec.Command("/bin/sh", slices.Concat([]string{"-c", guardScript, "sh", folder}, commandLine(command, folder, os.Geteuid() == 0))...)
		p.guard.Dir, p.guard.Env = "/", append(os.Environ(), "TMPDIR="+folder, "DISPLAY=", "WAYLAND_DISPLAY=")
		p.guard.Stdin, p.guard.ExtraFiles = theirs[0], []*os.File{theirs[1], theirs[2], p.to}
		p.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		err = p.guard.Start()
	}
	if err != nil {
		closeAll(p.lifeline, p.to, p.from)
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return p, nil
}

func (p *process) downloads() string { return filepath.Join(p.folder, "downloads") }

// keepDownloads keeps files out of the person's Downloads.
func (p *process) keepDownloads() error {
	profile := filepath.Join(p.folder, "profile", "Default")
	preferences, err := json.Marshal(cdp.Object{"download": cdp.Object{"default_directory": p.downloads()}})
	return errors.Join(err, os.Mkdir(p.downloads(), 0o700), os.MkdirAll(profile, 0o700), os.WriteFile(filepath.Join(profile, "Preferences"), preferences, 0o600))
}

// end has the guard end Chrome, and returns once that and its folder have gone.
func (p *process) end() {
	closeAll(p.lifeline)
	_ = p.guard.Wait() // It ends by killing its own group.
	if err := os.RemoveAll(p.folder); err != nil {
		slog.Warn("cannot delete a private Chrome's folder", "error", err)
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
