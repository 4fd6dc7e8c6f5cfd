// Package profile reads and watches a Chrome profile folder. It never edits what Chrome wrote.
package profile

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// lockFiles are the links that a running Chrome keeps at the top of its profile.
var lockFiles = []string{"SingletonLock", "SingletonSocket", "SingletonCookie", "RunningChromeVersion"}

// Lock names the process that has claimed a profile. It may be long dead.
type Lock struct {
	Host string
	PID  int
}

// ReadLock returns the zero Lock if there is none.
func ReadLock(dir string) Lock {
	target, _ := os.Readlink(filepath.Join(dir, "SingletonLock"))
	cut := strings.LastIndexByte(target, '-') // Host names have hyphens too.
	pid, err := strconv.Atoi(target[cut+1:])
	if cut < 0 || err != nil {
		return Lock{}
	}
	return Lock{Host: target[:cut], PID: pid}
}

// Answers says whether a Chrome listens on the profile's socket for second launches.
func Answers(dir string) bool {
	socket, err := os.Readlink(filepath.Join(dir, "SingletonSocket"))
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	return true
}

// ClearLock removes the lock. The caller must have proved that no process uses the profile.
func ClearLock(dir string) error {
	for _, name := range lockFiles {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
