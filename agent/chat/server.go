package chat

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"tabwarden/agent/gateway/devport"
)

// server is an MCP server's command, and the endpoint that it is to drive.
type server struct {
	command  []string
	endpoint string
	token    string // is removed from all that the server prints, since a model or a log gets that
	env      []string
}

// run runs the server on the given streams until it ends, and returns its exit code.
func (s server) run(ctx context.Context, stdin *os.File, stdout, stderr io.Writer) (int, error) {
	command, closePort, err := devport.Fill(s.command, s.endpoint)
	if err != nil {
		return 0, err
	}
	defer closePort()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = slices.Concat(os.Environ(), s.env, []string{"PLAYWRIGHT_MCP_CDP_ENDPOINT=" + s.endpoint, devport.Variable + "=" + s.endpoint})
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	var filters sync.WaitGroup
	out, errs := s.redacted(&filters, stdout), s.redacted(&filters, stderr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, out, errs
	err = cmd.Run()
	_, _ = out.Close(), errs.Close()
	filters.Wait()
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%q is not on PATH (%s): install it, or give its whole path after `--`", s.command[0], os.Getenv("PATH"))
	} else if cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// redacted passes lines on without the token. MCP sends one message to a line.
func (s server) redacted(filters *sync.WaitGroup, to io.Writer) io.WriteCloser {
	reader, writer := io.Pipe()
	filters.Go(func() {
		defer reader.Close()
		for lines := bufio.NewReader(reader); ; {
			line, readErr := lines.ReadBytes('\n')
			if _, err := to.Write(bytes.ReplaceAll(line, []byte(s.token), []byte("hidden"))); err != nil || readErr != nil {
				return
			}
		}
	})
	return writer
}
