package chrome

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
)

// OpenEveryday opens a window of the person's own Chrome, on its own profile. That is the first
// one installed, of any version, or else the one at path.
func OpenEveryday(path string) error {
	home, _ := os.UserHomeDir()
	argv, err := everydayCommand(append(candidates(runtime.GOOS, home), path), os.Geteuid() == 0)
	if err == nil {
		_, err = detach(argv, nil)
	}
	return err
}

func everydayCommand(paths []string, root bool) ([]string, error) {
	for _, path := range paths {
		if bundle, isBundle := bundleOf(path); isBundle {
			// Without -n, macOS would only bring the shared Chrome forward, which has the same bundle id.
			// If the everyday one runs already, the new instance hands over to it and ends.
			if _, err := os.Stat(bundle); err == nil {
				return []string{"/usr/bin/open", "-n", "-a", bundle}, nil
			}
		} else if program, err := exec.LookPath(path); err == nil && root {
			return []string{program, noSandbox}, nil
		} else if err == nil {
			return []string{program}, nil
		}
	}
	return nil, errors.New("neither Google Chrome nor Chromium is installed: install one, or set path under [chrome] in config.toml")
}
