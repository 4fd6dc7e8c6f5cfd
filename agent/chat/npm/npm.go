// Package npm keeps a working copy of one npm package's program, so that running it needs neither
// npm nor a network.
package npm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"tabwarden/agent/model/plain"
)

const installPatience = 3 * time.Minute

// NoRetries is a variable for npm and npx, which otherwise take over a minute to see that there is no network.
const NoRetries = "npm_config_fetch_retries=0"

// Copy is one installation of the package.
type Copy struct {
	Version string `json:"version"`
	Folder  string `json:"folder"`  // within the store
	Program string `json:"program"` // within the folder
}

// Path is where a copy's program is.
func (s Store) Path(c Copy) string { return filepath.Join(s.Dir, c.Folder, c.Program) }

// install puts the latest version in a new folder. Whatever a failure leaves there is pruned.
func (s Store) install(ctx context.Context) (Copy, error) {
	dir, err := os.MkdirTemp(s.Dir, folderPrefix)
	if err != nil {
		return Copy{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, installPatience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "npm", "install", "--prefix", dir, "--global=false",
		"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", s.Package+"@latest")
	cmd.Env = append(os.Environ(), NoRetries)
	cmd.Dir = dir // Every chat runs this copy, so one project's .npmrc must not choose where it comes from.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return Copy{}, fmt.Errorf("npm did not install %s: %w: %s", s.Package, err, plain.Line(string(bytes.TrimSpace(output)), 400))
	}
	return s.describe(filepath.Base(dir))
}

// describe reads the manifest of a package that npm has installed.
func (s Store) describe(folder string) (Copy, error) {
	root := filepath.Join("node_modules", s.Package)
	data, err := os.ReadFile(filepath.Join(s.Dir, folder, root, "package.json"))
	if err != nil {
		return Copy{}, fmt.Errorf("npm did not install %s: %w", s.Package, err)
	}
	var manifest struct {
		Version string
		Bin     json.RawMessage // one path, or paths by name
	}
	var (
		program string
		named   map[string]string
	)
	if json.Unmarshal(data, &manifest) == nil && json.Unmarshal(manifest.Bin, &program) != nil && json.Unmarshal(manifest.Bin, &named) == nil && len(named) > 0 {
		program = named[slices.Min(slices.Collect(maps.Keys(named)))]
	}
	if manifest.Version == "" || !filepath.IsLocal(program) {
		return Copy{}, fmt.Errorf("the package.json of %s names no version or no program", s.Package)
	}
	return Copy{Version: manifest.Version, Folder: folder, Program: filepath.Join(root, program)}, nil
}
