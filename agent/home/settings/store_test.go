package settings

import (
	"errors"
	"os"
	"testing"
	"time"

	"tabwarden/agent/home/config"
)

func write(t *testing.T, home config.Home, text string) {
	t.Helper()
	if err := os.WriteFile(home.Path(config.ConfigFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestTheLastGoodSettingsHoldAcrossARestart(t *testing.T) {
	home := config.Home(t.TempDir())
	write(t, home, "nonsense")
	if first := (&Store{Home: home}).Reload(); first.Known() {
		t.Fatal("settings were guessed")
	}
	running := &Store{Home: home}
	write(t, home, "[sessions]\ntidy_after = \"7d\"")
	running.Reload()
	write(t, home, "[sessions]\ntidy_after = \"soon\"")
	for _, store := range []*Store{running, {Home: home}} {
		if got := store.Reload(); !got.Known() || got.ConfigErr == nil || got.Config.TidyAfter() != 7*24*time.Hour {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAPauseHoldsThoughItCannotBeSavedAndIsSavedLater(t *testing.T) {
	home := config.Home(t.TempDir())
	var obeyed Reading
	store := &Store{Home: home, OnChange: func(now Reading) { obeyed = now }}
	store.Reload()
	// Root can write to any folder, so a link to nowhere stands in for the full disk.
	lock := home.Path(config.StateFile + ".lock")
	if err := errors.Join(os.Remove(lock), os.Symlink("/nowhere/lock", lock)); err != nil {
		t.Fatal(err)
	}
	if err := store.EditState(func(state *config.State) { state.Stopped = true }); err == nil || obeyed.State.Stopped {
		t.Errorf("an ordinary edit: %v, %+v", err, obeyed.State)
	}
	if err := store.ForceState(func(state *config.State) { state.PausedAll = true }); !errors.Is(err, ErrUnsaved) || !obeyed.State.PausedAll {
		t.Errorf("a forced edit: %v, %+v", err, obeyed.State)
	}
	if !store.Reload().State.PausedAll {
		t.Error("the next reading lost it")
	}
	_ = os.Remove(lock)
	store.Reload()
	if saved, err := home.State(); err != nil || !saved.PausedAll || saved.Stopped {
		t.Errorf("saved %+v, %v", saved, err)
	}
}
