package private

import (
	"context"
	"path/filepath"
	"sync"

	"tabwarden/chrome/cdp"
)

// Profiles lists the profile folder of each private Chrome.
func Profiles() []string {
	profiles, _ := filepath.Glob(filepath.Join(folderRoot, folderPrefix+"*", "profile")) // The pattern is good.
	return profiles
}

// screening is whether a Chrome's requests are being screened.
type screening struct {
	sync.Mutex
	begun bool
}

// Screen lets a request that the parameters of Fetch.enable match go on only if its address passes. This
// holds in every context until the Chrome ends, whichever clients come and go. Only the first call counts.
func (ch *Channel) Screen(ctx context.Context, hold cdp.Object, passes func(address string) bool) error {
	c := ch.chrome
	c.screening.Lock()
	defer c.screening.Unlock()
	if c.screening.begun {
		return nil
	}
	own, err := c.open(ctx, func() {})
	if err != nil {
		return err
	}
	go own.Serve(func(m cdp.Message) {
		held := cdp.Params[struct {
			RequestID string
			Request   struct{ URL string }
		}](m)
		switch {
		case m.Method != "Fetch.requestPaused":
		case passes(held.Request.URL):
			own.Send(own.Root, "Fetch.continueRequest", cdp.Object{"requestId": held.RequestID})
		default:
			own.Send(own.Root, "Fetch.failRequest", cdp.Object{"requestId": held.RequestID, "errorReason": "BlockedByClient"})
		}
	})
	if err := own.Call(ctx, "Fetch.enable", hold, nil); err != nil {
		own.Close()
		return err
	}
	c.screening.begun = true
	return nil
}
