package chrome

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"tabwarden/chrome/cdp"
)

// Pipe is the folder that holds the two named pipes through which a Chrome is driven. Chrome quits when
// its pipe ends. It has these open for both reading and writing, so it never sees that, and outlives us.
type Pipe string

var (
	// ErrNoPipe means that no Chrome has the pipe.
	ErrNoPipe = errors.New("no Chrome has the pipe")
	// ErrPipeBusy means that another process is reading it.
	ErrPipeBusy = errors.New("another process has Chrome's pipe")
)

func (p Pipe) path(name string) string { return filepath.Join(string(p), name) }

// create makes the pipes anew, so that nothing is left in them and no earlier Chrome has them.
func (p Pipe) create() error {
	if err := errors.Join(os.RemoveAll(string(p)), os.MkdirAll(string(p), 0o700)); err != nil {
		return err
	}
	for _, path := range []string{p.path("in"), p.path("out")} {
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return &fs.PathError{Op: "mkfifo", Path: path, Err: err}
		}
	}
	return nil
}

// around returns a command that opens the pipes, and then becomes another.
func (p Pipe) around(command []string) []string {
	const script = `pipe=$1; shift; exec "$@" 3<>"$pipe/in" 4<>"$pipe/out"`
	return append([]string{"/bin/sh", "-c", script, "tabwarden-chrome", string(p)}, command...)
}

// open returns a browser session, within which are all of this process's. When it is closed, or this
// process ends, Chrome is told to end them: one that pauses new tabs would otherwise hang the person's.
func (p Pipe) open(ctx context.Context) (session *cdp.Conn, hangUp func(), err error) {
	lock, err := p.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	to, err := openEnd(p.path("in"), syscall.O_WRONLY)
	if err != nil {
		return nil, nil, errors.Join(err, lock.Close())
	}
	from, err := openEnd(p.path("out"), syscall.O_RDONLY)
	if err != nil {
		return nil, nil, errors.Join(err, to.Close(), lock.Close())
	}
	root, dismiss := cdp.Connect(reader{from, p.path("out")}, to, nil), func() {}
	hangUp = sync.OnceFunc(func() {
		root.Close()
		dismiss()
		_ = lock.Close()
	})
	if left, _ := os.ReadFile(p.path("session")); len(left) > 0 {
		root.Detach(string(left)) // Its janitor may have been killed too.
	}
	p.stopPausing(root)
	if session, err = root.Open(ctx, nil); err == nil {
		_ = os.WriteFile(p.path("session"), []byte(session.Session()), 0o600) // A full disk must not keep us from Chrome.
		err = p.startJanitor(session.Session(), to, lock, &dismiss)
	}
	if err != nil {
		hangUp()
		return nil, nil, err
	}
	return session, hangUp, nil
}

// lock makes this process the pipe's only reader.
func (p Pipe) lock(ctx context.Context) (*os.File, error) {
	folder, err := os.Open(string(p))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoPipe
	} else if err != nil {
		return nil, err
	}
	for syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		select {
		case <-ctx.Done():
			return nil, errors.Join(ErrPipeBusy, folder.Close())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return folder, nil
}

// openEnd does not wait for the other end. Reads and writes then do, since Go cannot poll a named pipe on macOS.
func openEnd(path string, mode int) (*os.File, error) {
	fd, err := syscall.Open(path, mode|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.ENOENT) {
		return nil, ErrNoPipe
	} else if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	_ = syscall.SetNonblock(fd, false) // It fails only for a bad descriptor.
	return os.NewFile(uintptr(fd), path), nil
}

// reader is our end of what Chrome writes.
type reader struct {
	*os.File
	path string
}

// Close also ends a read that is waiting, which would take the next reader's first bytes.
func (r reader) Close() error {
	fd, err := syscall.Open(r.path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	closed := r.File.Close()
	if err == nil {
		_, _ = syscall.Write(fd, []byte{0}) // It fails if no read is waiting.
		_ = syscall.Close(fd)
	}
	return closed
}

// janitor waits for its input to close, which it does however we end, and then writes a message to Chrome.
// It holds the pipe's lock until it has, so that it interrupts no successor. See lasting.go for its second message.
const janitor = `read -r _; printf '\000%s\000' "$1" >&3
[ -e "$2" ] && /bin/sleep 2 && read -r call <"$2"; [ -z "$call" ] || { printf '%s\000' "$call" >&3; /bin/rm "$2"; }`

// startJanitor has a session detached when we end, or when dismiss is called.
func (p Pipe) startJanitor(session string, to, lock *os.File, dismiss *func()) error {
	params, _ := json.Marshal(cdp.Object{"sessionId": session})
	cmd := exec.Command("/bin/sh", "-c", janitor, "tabwarden-janitor", string(cdp.Encode(1, "", "Target.detachFromTarget", params)), p.path(pausingFile))
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{}, []*os.File{to, lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the pipe's janitor: %w", err)
	}
	go func() { _ = cmd.Wait() }()
	*dismiss = func() { _ = lifeline.Close() }
	return nil
}
