package chat

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/chat/npm"
	"tabwarden/agent/model/plain"
)

// DefaultCommand is Playwright's MCP server. It is run this way only if it cannot be installed in the home.
var DefaultCommand = []string{"npx", "-y", defaultPackage + "@latest"}

const (
	defaultPackage = "@playwright/mcp"
	trialPatience  = time.Minute

	// In the home.
	copiesDir  = "servers/playwright-mcp"
	answersDir = "servers/answers"
)

// program is the server that a chat runs.
type program struct {
	command []string
	env     []string
	memory  mcp.Memory
	copy    npm.Copy  // if it is the default server, installed in the home
	hold    io.Closer // keeps that copy on disk
}

func (p program) release() {
	if p.hold != nil {
		_ = p.hold.Close()
	}
}

func (c Chat) findProgram(ctx context.Context) (program, error) {
	command := c.Server.Command
	if len(command) == 0 || strings.HasPrefix(command[0], "-") {
		installed, hold, err := c.store().Open(ctx)
		if err == nil {
			p := c.installed(installed)
			p.hold = hold
			return p, nil
		} else if ctx.Err() != nil {
			return program{}, ctx.Err()
		}
		c.Warn(fmt.Errorf("using npx, which is slower: %w", err))
		command = slices.Concat(DefaultCommand, command)
		return program{command: command, env: []string{npm.NoRetries}, memory: c.memory(command, "")}, nil
	}
	return program{command: command, memory: c.memory(command, "")}, nil
}

func (c Chat) installed(installed npm.Copy) program {
	options := c.Server.Command
	return program{
		command: slices.Concat([]string{c.store().Path(installed)}, options),
		memory:  c.memory(slices.Concat([]string{defaultPackage}, options), installed.Version),
		copy:    installed,
	}
}

func (c Chat) store() npm.Store {
	return npm.Store{Dir: c.Home.Path(copiesDir), Package: defaultPackage, Try: func(ctx context.Context, path string) error {
		ctx, cancel := context.WithTimeout(ctx, trialPatience)
		defer cancel()
		var said bytes.Buffer
		if err := mcp.Try(ctx, c.runner(program{command: []string{path}}, &said)); err != nil {
			return fmt.Errorf("%w: %s", err, plain.Line(said.String(), 400))
		}
		return nil
	}}
}

// refresh gets a newer default server ready for the next chat.
func (c Chat) refresh(ctx context.Context, running program, relay *mcp.Relay) {
	if running.hold == nil {
		return
	}
	latest, err := c.store().Refresh(ctx)
	if err == nil && latest != running.copy {
		trial, cancel := context.WithTimeout(ctx, trialPatience)
		defer cancel()
		next := c.installed(latest)
		err = relay.Rehearse(trial, c.runner(next, io.Discard), next.memory)
	}
	if err != nil && ctx.Err() == nil {
		c.Warn(fmt.Errorf("cannot refresh the default server: %w", err))
	}
}

// mend replaces a default server that has stopped working.
func (c Chat) mend(ctx context.Context, failed program) {
	if failed.hold == nil {
		return
	}
	if replaced, err := c.store().Mend(ctx, failed.copy); err != nil {
		c.Warn(fmt.Errorf("cannot replace the default server: %w", err))
	} else if replaced {
		c.Warn(errors.New("the default server was broken and has been replaced: reconnect this chat"))
	}
}

// memory files a server's answers under its command and settings. Where its version is not known,
// the files that those name stand for it.
func (c Chat) memory(command []string, version string) mcp.Memory {
	name, edition := sha256.New(), sha256.New()
	fmt.Fprintln(edition, version)
	for i, word := range slices.Concat(command, settings()) {
		fmt.Fprintf(name, "%q\n", word)
		file := word[strings.Index(word, "=")+1:]
		if i == 0 {
			file, _ = exec.LookPath(word)
		}
		if path, stamp := fingerprint(file); path != "" {
			fmt.Fprintln(name, path)
			fmt.Fprintln(edition, stamp)
		}
	}
	return mcp.Memory{
		Path:    filepath.Join(c.Home.Path(answersDir), fmt.Sprintf("%.12x.json", name.Sum(nil))),
		Edition: fmt.Sprintf("%.12x", edition.Sum(nil)),
	}
}

// settings are the variables that configure MCP servers. Others differ from chat to chat.
func settings() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !strings.Contains(name, "MCP") && !strings.HasPrefix(name, "PLAYWRIGHT_")
	})
}

// fingerprint gives a file's whole path, and text that changes when it or its package does. Both
// are "" if there is no such file.
func fingerprint(file string) (path, stamp string) {
	target, err := filepath.EvalSymlinks(file)
	if info, statErr := os.Stat(target); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return "", ""
	}
	for _, part := range []string{target, filepath.Join(filepath.Dir(target), "package.json")} {
		if info, err := os.Stat(part); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	path, _ = filepath.Abs(file)
	return path, stamp
}
