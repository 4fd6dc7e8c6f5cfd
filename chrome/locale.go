package chrome

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
)

// environment is ours, with a locale in which Chrome can name any file. On Linux it converts paths
// through the locale, so with none it cannot load an extension from under /home/Zoë.
func environment() []string {
	if runtime.GOOS == "darwin" {
		return os.Environ()
	}
	// A locale that is named but not installed is as bad as none, and makes this complain.
	if charset, _ := exec.Command("locale", "charmap").CombinedOutput(); string(charset) == "UTF-8\n" {
		return os.Environ()
	}
	language := cmp.Or(os.Getenv("LANGUAGE"), os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	return append(os.Environ(), "LC_ALL=C.UTF-8", "LANGUAGE="+language)
}
