package resources

import (
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestADiskIsLowBeforeItIsFull(t *testing.T) {
	for name, c := range map[string]struct {
		disk unix.Statfs_t
		code string
	}{
		"roomy":          {unix.Statfs_t{Blocks: 1e6, Bavail: 128_000, Files: 99, Ffree: 50}, ""},
		"low":            {unix.Statfs_t{Blocks: 1e6, Bavail: 127_999, Files: 99, Ffree: 50}, "disk_low"},
		"full":           {unix.Statfs_t{Blocks: 1e6, Bfree: 50_000, Bavail: 3, Files: 99, Ffree: 50}, "disk_full"},
		"out of files":   {unix.Statfs_t{Blocks: 1e6, Bavail: 1e6, Files: 99}, "disk_full"},
		"no file counts": {unix.Statfs_t{Blocks: 1e6, Bavail: 1e6}, ""},
		"no counts":      {},
	} {
		c.disk.Bsize = 4096
		if got, found := judgeDisk("/home", &c.disk); got.Code != c.code || found != (c.code != "") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestDescriptorsAreFewBeforeTheyRunOut(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	opened, warned := 0, 0
	for ; !Starved(); opened++ {
		if FewDescriptors() {
			warned++
		}
		file, err := os.Open(os.DevNull)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
	}
	if warned < 9 || warned > 12 || opened < 50 || !FewDescriptors() {
		t.Errorf("warned before the last %d of %d files", warned, opened)
	}
}
