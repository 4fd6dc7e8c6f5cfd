package chrome

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"tabwarden/chrome/cdp"
)

// Each profile that Chrome has loaded is a browser context, with an id that is new at each loading.
// Chrome's "default" context is the profile that was used last. Browser-level calls act on that one,
// and refuse the id of any other.

// LastUsed returns the id of the default context, or "" if that profile has been unloaded.
func (b *Browser) LastUsed(ctx context.Context) (string, error) {
	var result struct{ DefaultBrowserContextID string }
	err := b.Call(ctx, "", "Target.getBrowserContexts", nil, &result)
	return result.DefaultBrowserContextID, err
}

// ContextOf returns the id of the context that a target is in.
func (b *Browser) ContextOf(ctx context.Context, target string) (string, error) {
	var result struct {
		TargetInfo struct{ BrowserContextID string }
	}
	err := b.Call(ctx, "", "Target.getTargetInfo", cdp.Object{"targetId": target}, &result)
	return result.TargetInfo.BrowserContextID, err
}

// ErrNoVersionPage means that Chrome does not show chrome://version, as a policy may have it.
var ErrNoVersionPage = errors.New("chrome://version is blocked")

// FolderOf names the inner folder of the default context's profile, as a hidden chrome://version
// gives it. It fails if that is no longer the context with this id.
func (b *Browser) FolderOf(ctx context.Context, id string) (string, error) {
	var page struct{ TargetID string }
	params := cdp.Object{"url": "chrome://version", "hidden": true, "background": true, "browserContextId": id}
	if err := b.Call(ctx, "", "Target.createTarget", params, &page); err != nil {
		return "", err
	}
	defer b.Send("", "Target.closeTarget", cdp.Object{"targetId": page.TargetID})
	session, err := b.Attach(ctx, page.TargetID)
	if err != nil {
		return "", err
	}
	const read = `({blocked: location.protocol === 'chrome-error:', path: document.getElementById('profile_path')?.textContent})`
	for {
		var shown struct {
			Blocked bool
			Path    string
		}
		// A call may fail while the page loads.
		switch err := b.Evaluate(ctx, session, read, &shown); {
		case filepath.IsAbs(shown.Path):
			return filepath.Base(shown.Path), nil
		case shown.Blocked:
			return "", ErrNoVersionPage
		case ctx.Err() != nil || errors.Is(err, cdp.ErrClosed):
			return "", errors.Join(err, ctx.Err())
		}
		time.Sleep(10 * time.Millisecond)
	}
}
