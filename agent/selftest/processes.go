package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v4/process"

	"tabwarden/agent/api"
	"tabwarden/chrome"
	"tabwarden/launchd"
)

// child is an agent that we have started.
type child struct {
	*os.Process
	ended chan struct{}
	err   error // how it ended
}

func (s *sandbox) startAgent() error {
	var output strings.Builder
	cmd := s.tabwarden(context.Background(), "run", "--no-menu")
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		return err
	}
	c := &child{Process: cmd.Process, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		_ = cmd.Wait()
		text := output.String()
		c.err = fmt.Errorf("the agent ended (%v): %s", cmd.ProcessState, text[max(len(text)-400, 0):])
	}()
	s.agent = c
	return nil
}

func (s *sandbox) agentEnded() error {
	if s.agent == nil {
		return nil
	}
	select {
	case <-s.agent.ended:
		return s.agent.err
	default:
		return nil
	}
}

// endChild signals the agent that we started, and kills it if that does not do.
func (s *sandbox) endChild(signal os.Signal) {
	c := s.agent
	_ = c.Signal(signal) // It may have ended already.
	defer time.AfterFunc(5*time.Second, func() { _ = c.Kill() }).Stop()
	<-c.ended
	s.agent = nil
}

func (s *sandbox) killAgent(ctx context.Context) error {
	if s.agent != nil {
		s.endChild(syscall.SIGKILL)
		return nil
	}
	// The service's agent is proven ours by answering on the throwaway home's socket.
	status, err := s.socket.Status(ctx)
	if err != nil {
		return err
	} else if status.Agent.PID <= 0 {
		return errors.New("the agent does not name its process")
	}
	if err := syscall.Kill(status.Agent.PID, syscall.SIGKILL); err != nil {
		return err
	}
	return eventually(ctx, func() error {
		if now, _ := s.socket.Status(ctx); now.Agent.PID == status.Agent.PID {
			return errors.New("the agent would not end")
		}
		return nil
	})
}

func (s *sandbox) quitAgent(ctx context.Context) error {
	if s.agent != nil {
		s.endChild(syscall.SIGTERM)
		return nil
	}
	if err := api.Send(ctx, s.socket, api.Quit{}); !errors.Is(err, api.ErrUnreachable) {
		return err
	}
	return nil
}

// chrome returns the process that is proven to hold the throwaway profile.
func (s *sandbox) chrome() (*chrome.Process, error) {
	holder, err := chrome.Holder(s.profile)
	if err == nil && (holder == nil || !holder.Proven) {
		err = errors.New("no Chrome is running on the throwaway profile")
	}
	return holder, err
}

func (s *sandbox) chromePID() int {
	if holder, err := s.chrome(); err == nil {
		return holder.PID
	}
	return 0
}

func (s *sandbox) killChrome(context.Context) error {
	holder, err := s.chrome()
	if err != nil {
		return err
	}
	return syscall.Kill(holder.PID, syscall.SIGKILL)
}

// quitChrome waits for Chrome's helpers too, which write to the profile as they end, and for a
// launch that is under way to become a Chrome that can be stopped.
func (s *sandbox) quitChrome(ctx context.Context) error {
	return eventually(ctx, func() error {
		if holder, err := s.chrome(); err == nil {
			if err := holder.Stop(ctx); err != nil {
				return err
			}
		}
		running, err := process.ProcessesWithContext(ctx)
		if i := slices.IndexFunc(running, s.usesProfile); i >= 0 {
			return fmt.Errorf("process %d still uses the throwaway profile", running[i].Pid)
		}
		return err
	})
}

func (s *sandbox) usesProfile(p *process.Process) bool {
	line, _ := p.Cmdline()
	return strings.Contains(line, "="+s.profile)
}

// trialJob is the trial service. It has one name, so that a run clears away the job of one that was
// killed, and so two runs must not use it at once.
type trialJob struct {
	launchd.Service
	lock *flock.Flock // held from Install on
}

func (j *trialJob) Install(ctx context.Context) error {
	lock := flock.New(fmt.Sprintf("/tmp/tabwarden-selftest.%d.lock", os.Geteuid()))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another `tabwarden selftest --service` is running: wait for it to end")
	}
	j.lock = lock
	return j.Service.Install(ctx)
}

func (j *trialJob) remove(ctx context.Context) error {
	if j.lock == nil {
		return nil
	}
	defer j.lock.Close()
	defer os.Remove(j.lock.Path())
	if !j.Installed() {
		return nil
	}
	return j.Uninstall(ctx)
}
