package private

import (
	"context"
	"fmt"
	"os"
	"sync"

	"tabwarden/agent/home/config"
	"tabwarden/chrome"
)

// Finder chooses the program for private Chromes. Its zero value is ready.
type Finder struct {
	found sync.Map // by what led to each, since finding one takes a process
}

// Find returns the one that is set, or else one that is not the person's own app, or else the shared
// Chrome's. Site rules need an extension, which a headless shell does not run.
func (f *Finder) Find(ctx context.Context, settings config.Chrome, withRules bool) (program string, err error) {
	key := fmt.Sprint(settings.Path, 0, settings.PrivatePath, withRules)
	if known, found := f.found.Load(key); found {
		if _, err := os.Stat(known.(string)); err == nil {
			return known.(string), nil
		}
	}
	var install chrome.Install
	if settings.PrivatePath == "" {
		install, _ = chrome.FindPrivate(ctx, withRules) // Mostly there is none.
	} else if install, err = chrome.Find(ctx, settings.PrivatePath); err != nil {
		return "", fmt.Errorf("%w: correct private_path under [chrome] in config.toml", err)
	}
	if install.Program == "" || withRules && install.IsShell() {
		if install, err = chrome.Find(ctx, settings.Path); err != nil {
			return "", err
		}
	}
	f.found.Store(key, install.Program)
	return install.Program, nil
}
