package health

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAFileErrorIsNamedByItsCause(t *testing.T) {
	for _, c := range []struct {
		errno      syscall.Errno
		goos, code string
	}{
		{syscall.EPERM, "darwin", "privacy_refused"},
		{syscall.EACCES, "darwin", "file_unusable"},
		{syscall.EPERM, "linux", "file_unusable"},
		{syscall.ENOSPC, "linux", "disk_full"},
		{syscall.EDQUOT, "darwin", "disk_full"},
		{syscall.EMFILE, "linux", "out_of_descriptors"},
	} {
		for _, err := range []error{&fs.PathError{Path: "/Documents/x", Err: c.errno}, &os.LinkError{New: "/Documents/x", Err: c.errno}} {
			got := ofFile(fmt.Errorf("copying: %w", err), c.goos)
			if got.Code != c.code || c.errno != syscall.EMFILE && !strings.Contains(got.Message, "/Documents/x") {
				t.Errorf("%v on %s: got %+v", err, c.goos, got)
			}
		}
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/problems.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range Codes() {
		if !strings.Contains(string(doc), "`"+code+"`") {
			t.Errorf("docs/problems.md lacks %s", code)
		}
	}
}
