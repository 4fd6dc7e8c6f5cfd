package launchd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kardianos/service"
)

// verbatim is a kardianos/service template that prints its arguments. The
// finished text travels as one, since a path in it may contain "{{".
const verbatim = "{{range Arguments}}{{.}}{{end}}"

// register installs a finished plist or unit through kardianos/service.
func register(f File) error {
	// service.New would fall back to a system-wide init script.
	systems := service.AvailableSystems()
	i := slices.IndexFunc(systems, func(s service.System) bool {
		return s.String() == "darwin-launchd" || s.String() == "linux-systemd"
	})
	if i < 0 {
		return errors.New("this system has neither launchd nor systemd")
	}
	job, err := systems[i].New(nil, &service.Config{
		Name:      strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)),
		Arguments: []string{f.Text},
		Option:    service.KeyValue{"UserService": true, "LaunchdConfig": verbatim, "SystemdScript": verbatim},
	})
	if err != nil {
		return err
	}
	// The library refuses to replace a file.
	if err := os.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := job.Install(); err != nil {
		return err
	}
	// It leaves the mode to the umask, and launchd rejects a group-writable plist.
	return os.Chmod(f.Path, f.mode)
}
