// Package chat runs an MCP server for one chat, under a session name that no other live chat has.
package chat

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// DefaultCommand is Playwright's MCP server.
var DefaultCommand = []string{"npx", "-y", "@playwright/mcp@latest"}

// Names is a folder of locks, one for each session name. The system frees a lock when its chat ends.
type Names string

func (n Names) lock(session string) *flock.Flock {
	// A Mac's disk ignores case, and session names do not.
	return flock.New(filepath.Join(string(n), fmt.Sprintf("%x", sha256.Sum256([]byte(session)))[:16]))
}

// Share holds a name that other chats may hold too.
func (n Names) Share(session string) (io.Closer, error) {
	if err := os.MkdirAll(string(n), 0o700); err != nil {
		return nil, err
	}
	lock := n.lock(session)
	return lock, lock.RLock()
}

// Take holds the first of base, base-2, base-3… that no live chat holds.
func (n Names) Take(base string) (session string, hold io.Closer, err error) {
	leave, err := n.enter()
	if err != nil {
		return "", nil, err
	}
	defer leave.Close()
	session = base
	for suffix := 2; n.held(session); suffix++ {
		session = fmt.Sprintf("%s-%d", base, suffix)
	}
	hold, err = n.Share(session)
	return session, hold, err
}

// Held says whether a live chat holds a name.
func (n Names) Held(session string) bool {
	leave, err := n.enter()
	if err != nil {
		return false
	}
	defer leave.Close()
	return n.held(session)
}

// enter takes turns with other processes, since testing a name holds it for a moment.
func (n Names) enter() (io.Closer, error) {
	if err := os.MkdirAll(string(n), 0o700); err != nil {
		return nil, err
	}
	turn := flock.New(filepath.Join(string(n), "turn"))
	return turn, turn.Lock()
}

func (n Names) held(session string) bool {
	lock := n.lock(session)
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

// Server is an MCP server's command, and the endpoint that it is to drive.
type Server struct {
	Command  []string
	Endpoint string
	Token    string // is removed from all that the server prints, since a model or a log gets that
}

// Run runs the server on the given streams until it ends, and returns its exit code.
func (s Server) Run(ctx context.Context, stdin *os.File, stdout, stderr io.Writer) (int, error) {
	var args []string
	for _, arg := range s.Command[1:] {
		args = append(args, strings.ReplaceAll(arg, "{endpoint}", s.Endpoint))
	}
	cmd := exec.CommandContext(ctx, s.Command[0], args...)
	cmd.Env = append(os.Environ(), "PLAYWRIGHT_MCP_CDP_ENDPOINT="+s.Endpoint)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	var filters sync.WaitGroup
	out, errs := s.redacted(&filters, stdout), s.redacted(&filters, stderr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, out, errs
	err := cmd.Run()
	_, _ = out.Close(), errs.Close()
	filters.Wait()
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%q is not on PATH (%s): install it, or give its whole path after `--`", s.Command[0], os.Getenv("PATH"))
	} else if cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// redacted passes lines on without the token. MCP sends one message to a line.
func (s Server) redacted(filters *sync.WaitGroup, to io.Writer) io.WriteCloser {
	reader, writer := io.Pipe()
	filters.Go(func() {
		defer reader.Close()
		for lines := bufio.NewReader(reader); ; {
			line, readErr := lines.ReadBytes('\n')
			if _, err := to.Write(bytes.ReplaceAll(line, []byte(s.Token), []byte("hidden"))); err != nil || readErr != nil {
				return
			}
		}
	})
	return writer
}
