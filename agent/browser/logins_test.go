package browser

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
)

func TestAPassingFailureOfTheDailySnapshotIsSoonForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		b := &Browser{Home: config.Home(t.TempDir()), Settings: &settings.Store{}}
		obstacle := write(t, b.Home.Path(config.SnapshotsDir), "no folder")
		b.Snapshot.Set(Snapshot{Ready: true})
		go b.takeDailySnapshots(ctx)
		time.Sleep(5 * time.Second) // on the fake clock
		if b.snapshots.failure.Get() == nil {
			t.Fatal("it has not failed")
		}
		must(t, os.Remove(obstacle))
		time.Sleep(5 * time.Second)
		must(t, b.snapshots.failure.Get())
	})
}
