package chat

import (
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

	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/chat/npm"
	"tabwarden/agent/home/config"
)

const serversDir = "servers" // in the home

// DefaultServer is Playwright MCP, at the version that the tests run.
func DefaultServer(home config.Home) npm.Package {
	return npm.Package{Name: "@playwright/mcp", Version: "0.0.86", Dir: home.Path(serversDir + "/playwright-mcp")}
}

func (c Chat) usesDefault() bool { return len(c.Command) == 0 || strings.HasPrefix(c.Command[0], "-") }

// runServer runs the chat's server for a session until it ends, and returns its exit code.
func (c Chat) runServer(ctx context.Context, session string, stdin *os.File, stdout, stderr io.Writer) (int, error) {
	options, err := nodeOptions(c.Home)
	if err != nil {
		return 0, err
	}
	s := server{command: c.Command, env: []string{options}}
	if s.endpoint, s.token, err = c.Endpoint(session); err != nil {
		return 0, err
	}
	if !c.usesDefault() {
		return s.run(ctx, stdin, stdout, stderr)
	}
	playwright := DefaultServer(c.Home)
	program, err := playwright.Program(ctx)
	if ctx.Err() != nil {
		return 0, nil
	} else if err != nil {
		c.Warn(fmt.Errorf("using npx, which is slower: %w", err))
		s.command, s.env = slices.Concat([]string{"npx", "-y", playwright.String()}, c.Command), append(s.env, npm.NoRetries)
		return s.run(ctx, stdin, stdout, stderr)
	}
	s.command = slices.Concat([]string{program}, c.Command)
	code, err := s.run(ctx, stdin, stdout, stderr)
	if (code != 0 || err != nil) && ctx.Err() == nil {
		if _, replaced, err := playwright.Install(ctx); err != nil {
			c.Warn(fmt.Errorf("cannot replace the default server: %w", err))
		} else if replaced {
			c.Warn(errors.New("the default server was broken and has been replaced: reconnect this chat"))
		}
	}
	return code, err
}

// memory files a server's answers under its command and settings. Where its version is not known,
// the files that those name stand for it.
func (c Chat) memory() mcp.Memory {
	var known mcp.Info
	command := c.Command
	if playwright := DefaultServer(c.Home); c.usesDefault() {
		command, known = slices.Concat([]string{playwright.Name}, command), mcp.Info{Name: "Playwright", Version: playwright.Version}
	}
	name, edition := sha256.New(), sha256.New()
	fmt.Fprintln(edition, known.Version)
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
		Path:    filepath.Join(c.Home.Path(serversDir), "answers", fmt.Sprintf("%.12x.json", name.Sum(nil))),
		Edition: fmt.Sprintf("%.12x", edition.Sum(nil)),
		Known:   known,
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
