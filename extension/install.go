package extension

import (
	"context"
	"fmt"

	"tabwarden/chrome/cdp"
)

// Copy is the extension as a running Chrome has it.
type Copy struct {
	ID      string
	Path    string // "" if Chrome has none
	Enabled bool
}

// Find asks Chrome for its copy of the extension.
func Find(ctx context.Context, chrome *cdp.Conn) (Copy, error) {
	var result struct{ Extensions []Copy }
	err := chrome.Call(ctx, "", "Extensions.getExtensions", nil, &result)
	for _, found := range result.Extensions {
		if found.ID == ID {
			return found, nil
		}
	}
	return Copy{}, err
}

// Load writes the extension to a folder and has Chrome run it from there, in place of any other
// copy. It lasts until Chrome exits.
func Load(ctx context.Context, chrome *cdp.Conn, dir string) error {
	if err := Write(dir); err != nil {
		return err
	}
	// Loading alone would leave a disabled copy disabled.
	if found, _ := Find(ctx, chrome); !found.Enabled {
		_ = chrome.Call(ctx, "", "Extensions.uninstall", cdp.Object{"id": ID}, nil)
	}
	if err := chrome.Call(ctx, "", "Extensions.loadUnpacked", cdp.Object{"path": dir}, nil); err != nil {
		return fmt.Errorf("loading the extension: %w", err)
	}
	return nil
}
