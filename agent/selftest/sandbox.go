package selftest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pelletier/go-toml/v2"

	psnet "github.com/shirou/gopsutil/v4/net"

	"tabwarden/agent/api"
	"tabwarden/agent/home/config"
	"tabwarden/chrome"
	"tabwarden/launchd"
)

const onMac = runtime.GOOS == "darwin"

// sandbox is the real machine, with all that a run makes in one temporary folder.
type sandbox struct {
	screen
	dir     string
	home    config.Home
	profile string
	socket  api.Client
	env     map[string]string // what the agent gets in place of our own
	binary  string
	site    *site
	agent   *child // nil unless one that we started should be running
	trial   trialJob
}

func newSandbox(options Options) (_ *sandbox, err error) {
	dir, err := os.MkdirTemp("", "tw-selftest-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(dir)
		}
	}()
	s := &sandbox{binary: options.Job.Binary}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	s.home, s.profile = config.Home(filepath.Join(s.dir, "home")), filepath.Join(s.dir, "profile")
	if err := s.writeConfig(options.Chrome); err != nil {
		return nil, err
	}
	socket, err := s.home.Socket()
	if err != nil {
		return nil, err
	}
	s.socket, s.env = api.Client(socket), environment(s.dir, s.home)
	s.trial.Service = s.trialOf(options.Job)
	if s.site, err = startSite(); err != nil {
		return nil, err
	}
	s.screen = openScreen()
	return s, nil
}

func (s *sandbox) writeConfig(theirs config.Chrome) error {
	// An argument that is no flag is a page of the person's to open.
	args := slices.DeleteFunc(slices.Clone(theirs.Args), func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	args = append(args, "--use-mock-keychain", "--password-store=basic", "--disable-background-networking", "--disable-component-update")
	text, err := toml.Marshal(map[string]any{"chrome": map[string]any{
		"path": theirs.Path, "args": chrome.Throwaway(args), "profile": s.profile,
	}})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.home.Path(config.LogDir), 0o700); err != nil {
		return err
	}
	return os.WriteFile(s.home.Path(config.ConfigFile), text, 0o600)
}

// longestTempDir leaves room for the socket that Chrome makes there.
const longestTempDir = 55

// environment keeps Chrome's crash reports, certificates and caches in dir too. macOS does not find
// such folders through variables.
func environment(dir string, home config.Home) map[string]string {
	env := map[string]string{"TABWARDEN_HOME": string(home)}
	if onMac {
		return env
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		env[name] = dir
	}
	if len(dir) <= longestTempDir {
		env["TMPDIR"] = dir
	}
	if os.Getenv("DISPLAY") != "" {
		env["XAUTHORITY"] = cmp.Or(os.Getenv("XAUTHORITY"), filepath.Join(os.Getenv("HOME"), ".Xauthority"))
	}
	return env
}

// tabwarden makes a command that Ctrl-C does not reach, so that things end in the order that cleanUp gives.
func (s *sandbox) tabwarden(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, os.Environ(), time.Second
	for name, value := range s.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (s *sandbox) command(ctx context.Context, result any, args ...string) error {
	var complaint bytes.Buffer
	cmd := s.tabwarden(ctx, append(args, "--json")...)
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if garbled := json.Unmarshal(out, result); garbled != nil {
		return fmt.Errorf("`tabwarden %s` failed (%w): %s", args[0], cmp.Or(ctx.Err(), err, garbled), &complaint)
	}
	return nil
}

func (s *sandbox) client(ctx context.Context, session string) (browser, error) {
	return s.dial(ctx, session)
}

func (s *sandbox) dial(ctx context.Context, session string) (*devtools, error) {
	var printed struct{ Endpoint string }
	if err := s.command(ctx, &printed, "endpoint", "--session", session); err != nil {
		return nil, err
	}
	return dial(ctx, printed.Endpoint, s.site)
}

func (s *sandbox) person(ctx context.Context) (browser, error) {
	lent, err := s.dial(ctx, lentSession)
	return person{lent, s.socket}, err
}

func (s *sandbox) chromePorts(ctx context.Context) (ports []int, err error) {
	holder, err := s.chrome()
	if err != nil {
		return nil, err
	}
	sockets, err := psnet.ConnectionsPidWithContext(ctx, "tcp", int32(holder.PID))
	for _, socket := range sockets {
		if socket.Status == "LISTEN" {
			ports = append(ports, int(socket.Laddr.Port))
		}
	}
	return ports, err
}

func (s *sandbox) job() job { return &s.trial }

func (s *sandbox) trialOf(job launchd.Service) launchd.Service {
	job.Trial, job.Home, job.LogDir = true, string(s.home), s.home.Path(config.LogDir)
	job.Env = map[string]string{"PATH": os.Getenv("PATH")}
	maps.Copy(job.Env, s.env)
	job.Warn = nil // The check of the signature says the same.
	job.Answers = func(ctx context.Context) error {
		_, err := s.socket.Status(ctx)
		return err
	}
	return job
}

const logLines = 12

func (s *sandbox) logs() (lines []string) {
	for _, name := range []string{config.AgentLog, config.CrashLog, config.ChromeLog} {
		data, _ := os.ReadFile(s.home.Path(name))
		// With no system bus, Chrome complains of it in most of its lines.
		all := slices.DeleteFunc(slices.Collect(strings.Lines(string(data))), func(line string) bool { return strings.Contains(line, ":dbus/") })
		for _, line := range all[max(len(all)-logLines, 0):] {
			lines = append(lines, filepath.Base(name)+": "+shareable(line))
		}
	}
	return lines
}

func (s *sandbox) cleanUp(ctx context.Context) error {
	defer s.site.Close()
	defer s.closeScreen()
	err := errors.Join(s.trial.remove(ctx), s.quitAgent(ctx), s.quitChrome(ctx))
	if err != nil {
		return fmt.Errorf("%w: end what is left, then delete %s", err, s.dir)
	}
	if onMac {
		_ = launchd.App{Key: s.profile}.Remove(ctx) // Failing that, it goes at logout.
	}
	_ = os.Remove(string(s.socket)) // In a deep folder, it lies elsewhere.
	return eventually(ctx, func() error { return os.RemoveAll(s.dir) })
}
