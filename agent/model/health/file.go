package health

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// OfFile names the problem behind an error with a file.
func OfFile(err error) Problem { return ofFile(err, runtime.GOOS) }

func ofFile(err error, goos string) Problem {
	path := "a file"
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		path = failed.Path
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		path = failed.Old + " or " + failed.New
	}
	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return DiskFull.With(path)
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		return OutOfDescriptors.With()
	case errors.Is(err, syscall.EPERM) && goos == "darwin": // A file's own mode gives EACCES.
		return PrivacyRefused.With(path)
	}
	return FileUnusable.With(err)
}
