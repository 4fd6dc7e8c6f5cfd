package resources

import (
	"errors"
	"os"
	"syscall"
)

// Starved says whether this process can open no file just now.
func Starved() bool {
	file, err := os.Open(os.DevNull)
	if err == nil {
		_ = file.Close()
	}
	return Exhausted(err)
}

// FewDescriptors says whether this process has used nine tenths of the files that it may open.
func FewDescriptors() bool {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return Starved()
	}
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return Exhausted(err)
	}
	defer dir.Close()
	open, _ := dir.Readdirnames(0)
	return uint64(len(open)) >= limit.Cur/10*9
}

// Exhausted says whether an error is for want of a descriptor.
func Exhausted(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}
