package profile

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatcherSeesAFileReplaced(t *testing.T) {
	dir, hinted := fill(t, t.TempDir(), map[string]string{"Preferences": "old"}), make(chan struct{})
	w := NewWatcher(sync.OnceFunc(func() { close(hinted) }))
	defer w.Close()
	w.Watch(dir+"/absent/file", dir+"/*Preferences")
	must(t, os.Rename(fill(t, dir, map[string]string{"temporary": "new"})+"/temporary", dir+"/Preferences"))
	select {
	case <-hinted:
	case <-time.After(time.Minute):
		t.Fatal("no hint")
	}
}

func TestOneHintForEachBurstOfWatchedFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &Watcher{patterns: []string{"/a [1]/*Preferences"}}
		for path, want := range map[string]int32{"/a [1]/Preferences": 1, "/a [1]/Secure Preferences": 1, "/a [1]/Cookies": 0, "/a 1/Preferences": 0} {
			var hints atomic.Int32
			for range 5 {
				w.notice(path, func() { hints.Add(1) })
			}
			time.Sleep(2 * debounce) // on the fake clock
			if got := hints.Load(); got != want {
				t.Errorf("%s: got %d hints, want %d", path, got, want)
			}
		}
	})
}
