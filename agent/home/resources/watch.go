package resources

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
)

// Waking costs an idle agent more than either check does.
const checkEvery = 5 * time.Second

// Checkup finds the problems of the disks that hold the home and the profile, and of the descriptors.
func Checkup(store *settings.Store) *health.Checkup {
	return &health.Checkup{Look: func() []health.Problem {
		problems := Disks(string(store.Home), cmp.Or(store.Current.Get().Config.Chrome.Profile, string(store.Home)))
		if FewDescriptors() {
			problems = append(problems, health.OutOfDescriptors.With())
		}
		return problems
	}}
}

// Watch repeats the checkup until ctx ends. An agent that has no descriptor left cannot take a call,
// so it says that in a file that it opens beforehand. See WhySilent.
func Watch(ctx context.Context, home config.Home, checkup *health.Checkup) {
	path := home.Path(config.DistressFile)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		slog.Warn("an agent that is out of descriptors will seem frozen", "error", err)
	}
	defer os.Remove(path)
	defer file.Close()
	for was := false; ctx.Err() == nil; {
		problems, _ := checkup.Examine(ctx)
		few := slices.Contains(problems, health.OutOfDescriptors.With())
		if few && !was {
			_, _ = file.WriteAt([]byte(health.OutOfDescriptors.Code), 0)
		} else if !few && was {
			_ = file.Truncate(0)
		}
		was = few
		select {
		case <-time.After(checkEvery):
		case <-ctx.Done():
		}
	}
}

// WhySilent names the problem of an agent that has not answered in time.
func WhySilent(home config.Home) health.Problem {
	if code, _ := os.ReadFile(home.Path(config.DistressFile)); string(code) == health.OutOfDescriptors.Code {
		return health.OutOfDescriptors.With()
	}
	return health.AgentFrozen.With()
}
