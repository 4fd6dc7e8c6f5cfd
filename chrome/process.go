package chrome

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"tabwarden/chrome/profile"
)

// Process is a process that uses a profile.
type Process struct {
	PID     int
	Started time.Time
	Port    int  // the debugging port that it was asked for, or 0
	Piped   bool // it was asked to use a pipe
	Proven  bool // it both holds the profile's lock and was started on the profile

	line string
}

// Holder finds the Chrome that uses a profile, or returns nil. The lock alone proves nothing, since
// its pid may be another program's by now, and a Chrome that is starting has no lock yet.
func Holder(dir string) (*Process, error) {
	lock := profile.ReadLock(dir)
	if p := describe(lock.PID); p != nil && p.startedOn(dir) {
		p.Proven = true
		return p, nil
	} else if p != nil && p.flag(profileFlag) == "" && profile.Answers(dir) {
		return p, nil // It was given the profile in some other way than by its arguments.
	}
	pids, err := process.Pids()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	for _, pid := range pids {
		if p := describe(int(pid)); p != nil && p.startedOn(dir) {
			if name, _ := p.handle().Name(); strings.Contains(strings.ToLower(name), "chrom") {
				return p, nil
			}
		}
	}
	return nil, nil
}

// describe returns nil for a process that is gone or a zombie.
func describe(pid int) *Process {
	p := &Process{PID: pid}
	if pid <= 0 {
		return nil
	}
	p.line, _ = p.handle().Cmdline()
	if p.line == "" {
		return nil
	}
	if p.flag(profileFlag) != "" {
		p.Port, _ = strconv.Atoi(strings.Split(p.flag(portFlag), " ")[0])
		p.Piped = strings.Contains(p.line, " "+pipeFlag)
		started, _ := p.handle().CreateTime()
		p.Started = time.UnixMilli(started)
	}
	return p
}

func (p *Process) handle() *process.Process { return &process.Process{Pid: int32(p.PID)} }

// flag returns the text from a flag's value up to the next flag. On Linux Chrome rewrites its
// arguments as one line, so where a value with spaces ends cannot be known.
func (p *Process) flag(name string) string {
	_, rest, _ := strings.Cut(p.line, " "+name)
	value, _, _ := strings.Cut(rest, " --")
	return value
}

// Pinned is the inner folder that the process was asked to open, as far as its arguments tell.
func (p *Process) Pinned() string {
	return PinnedBy(strings.Split(strings.ReplaceAll(p.line, " -", "\x00-"), "\x00"))
}

// startedOn takes the profile to be the longest run of words after the flag that names a folder.
func (p *Process) startedOn(dir string) bool {
	_, value, found := strings.Cut(p.line, " "+profileFlag)
	if !found || p.flag("--type=") != "" {
		return false
	}
	if !filepath.IsAbs(value) {
		cwd, _ := p.handle().Cwd()
		value = cwd + "/" + value
	}
	for !profile.Same(value, dir) {
		cut := strings.LastIndexByte(value, ' ')
		if _, err := os.Stat(value); err == nil || cut < 0 {
			return false
		}
		// What follows a profile is a flag or an address, and a plain word is part of another folder's name.
		value, found = value[:cut], strings.ContainsAny(value[cut:], "-:.")
		if !found && profile.Same(value, dir) {
			return false
		}
	}
	return true
}

// Alive says whether the process still runs, and its pid has not passed to another.
func (p *Process) Alive() bool {
	now := describe(p.PID)
	// Linux gives start times from a boot time that moves with the clock.
	return now != nil && now.flag(profileFlag) == p.flag(profileFlag) && now.Started.Sub(p.Started).Abs() < 5*time.Second
}

// Await waits for the process to end, and says whether it did.
func (p *Process) Await(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for p.Alive() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(25 * time.Millisecond):
		}
	}
	return true
}

// Stop ends Chrome as gently as it can. SIGINT is an ordinary quit, which saves recent cookies.
// SIGTERM saves less, but no page can object to it.
func (p *Process) Stop(ctx context.Context) error {
	if !p.Proven {
		return fmt.Errorf("process %d is not proven to be this profile's Chrome, so quit it yourself", p.PID)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if p.Alive() {
			_ = syscall.Kill(p.PID, signal)
		}
		if p.Await(ctx, 8*time.Second) {
			return nil
		}
	}
	return fmt.Errorf("process %d would not end", p.PID)
}
