// Package npm keeps a copy of one version of an npm package, so that running its program needs
// neither npm nor a network.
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

	"github.com/gofrs/flock"

	"tabwarden/agent/model/plain"
)

const installTimeout = 3 * time.Minute

// NoRetries is a variable for npm and npx, which otherwise take over a minute to see that there is no network.
const NoRetries = "npm_config_fetch_retries=0"

// Package is a version of a package, and the folder that keeps its copies. Any number of processes may share that.
type Package struct {
	Name, Version, Dir string
}

func (p Package) String() string { return p.Name + "@" + p.Version }

// Program returns the path of the package's program, which it installs if need be.
func (p Package) Program(ctx context.Context) (string, error) {
	if program, err := p.programIn(filepath.Join(p.Dir, p.Version)); err == nil {
		return program, nil
	}
	program, _, err := p.Install(ctx)
	return program, err
}

// Install installs the package, unless there is a copy that works.
func (p Package) Install(ctx context.Context) (program string, installed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return "", false, err
	}
	turn := flock.New(filepath.Join(p.Dir, "turn.lock"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", false, fmt.Errorf("another process is still installing %s: %w", p, err)
	}
	folder := filepath.Join(p.Dir, p.Version)
	if p.try(ctx, folder) != nil {
		if err := p.replace(ctx, folder); err != nil {
			return "", false, err
		}
		installed = true
	}
	program, err = p.programIn(folder)
	return program, installed, err
}

// replace leaves the folder alone unless the new copy works, since the fault may lie elsewhere.
func (p Package) replace(ctx context.Context, folder string) error {
	fresh := filepath.Join(p.Dir, "installing")
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	if err := os.Mkdir(fresh, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	err := run(ctx, fresh, "npm", "install", "--prefix", fresh, "--global=false",
		"--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error", p.String())
	if err != nil {
		return fmt.Errorf("npm did not install %s: %w", p, err)
	}
	if err := p.try(ctx, fresh); err != nil {
		return fmt.Errorf("%s does not work: %w", p, err)
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.Rename(fresh, folder)
}

func (p Package) try(ctx context.Context, folder string) error {
	program, err := p.programIn(folder)
	if err != nil {
		return err
	}
	return run(ctx, folder, program, "--version")
}

func run(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), NoRetries)
	cmd.Dir = dir // Every chat runs this copy, so one project's .npmrc must not choose where it comes from.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, plain.Line(string(bytes.TrimSpace(output)), 400))
	}
	return nil
}

// programIn reads the manifest of a package that npm has installed.
func (p Package) programIn(folder string) (string, error) {
	root := filepath.Join(folder, "node_modules", p.Name)
	data, err := os.ReadFile(filepath.Join(root, "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct{ Bin map[string]string }
	if json.Unmarshal(data, &manifest) != nil || len(manifest.Bin) == 0 {
		return "", fmt.Errorf("the package.json in %s names no program", root)
	}
	program := filepath.Join(root, manifest.Bin[slices.Min(slices.Collect(maps.Keys(manifest.Bin)))])
	_, err = os.Stat(program)
	return program, err
}
