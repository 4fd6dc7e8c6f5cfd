// Package resources measures what the agent and Chrome can run out of.
package resources

import (
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"tabwarden/agent/model/health"
)

const (
	megabyte  = 1 << 20
	lowSpace  = 500 * megabyte // Chrome's caches alone can take that in an hour
	fullSpace = megabyte
	fullFiles = 8
)

// Disks names the problems of the disks that these folders are on, or will be on.
func Disks(dirs ...string) (problems []health.Problem) {
	var seen []unix.Fsid
	for _, dir := range dirs {
		var disk unix.Statfs_t
		for at := dir; unix.Statfs(at, &disk) != nil && at != filepath.Dir(at); {
			at = filepath.Dir(at)
		}
		if problem, found := judgeDisk(dir, &disk); found && !slices.Contains(seen, disk.Fsid) {
			problems, seen = append(problems, problem), append(seen, disk.Fsid)
		}
	}
	return problems
}

func judgeDisk(dir string, disk *unix.Statfs_t) (health.Problem, bool) {
	free := disk.Bavail * uint64(disk.Bsize)
	switch {
	case disk.Blocks == 0: // Some file systems count nothing, and others no files.
		return health.Problem{}, false
	case free < fullSpace || disk.Files != 0 && disk.Ffree < fullFiles:
		return health.DiskFull.With(dir), true
	case free < lowSpace:
		return health.DiskLow.With(dir, fmt.Sprintf("%d MB", lowSpace/megabyte)), true
	}
	return health.Problem{}, false
}

// Free is how many bytes are left on the disk that a folder is on.
func Free(dir string) (bytes uint64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), err == nil && disk.Blocks != 0
}
