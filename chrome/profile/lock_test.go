package profile

import (
	"net"
	"os"
	"testing"
)

func TestReadAndClearLock(t *testing.T) {
	for target, want := range map[string]Lock{
		"mac-123": {"mac", 123}, "Anns-MacBook-2.local-45": {"Anns-MacBook-2.local", 45},
		"123": {}, "mac-": {}, "mac-book": {},
	} {
		dir := t.TempDir()
		must(t, os.Symlink(target, dir+"/SingletonLock"))
		if got := ReadLock(dir); got != want {
			t.Errorf("%s: got %+v", target, got)
		}
		must(t, ClearLock(dir))
		if left, _ := os.ReadDir(dir); len(left) > 0 || ReadLock(dir) != (Lock{}) {
			t.Errorf("%s: clearing left %v", target, left)
		}
	}
}

func TestAnswers(t *testing.T) {
	t.Chdir(t.TempDir()) // The whole path may be too long for a socket.
	listener, err := net.Listen("unix", "socket")
	must(t, err, os.Symlink("socket", "SingletonSocket"))
	before := Answers(".")
	must(t, listener.Close())
	if after := Answers("."); !before || after {
		t.Errorf("got %v while listening, and %v after", before, after)
	}
}
