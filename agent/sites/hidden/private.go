package hidden

import (
	"context"
	"sync"

	"tabwarden/agent/browser/link"
	"tabwarden/chrome/cdp"
)

// PrivateGuard keeps the pages of a private Chrome from loading hidden files, from when it is first needed.
type PrivateGuard struct {
	Chrome *cdp.Conn
	// Admit fails for the address of a hidden file.
	Admit func(address string) error

	once sync.Once
	link link.Link
}

// Expect returns once it is listening, which it then is in every context until the Chrome ends.
func (g *PrivateGuard) Expect(ctx context.Context) error {
	g.once.Do(func() {
		g.link.Chrome, g.link.Prepare, g.link.OnEvent = g.Chrome, listen, g.hear
		go func() { _ = g.link.Serve(context.Background()) }() // Conn reports a failure.
	})
	return awaitListening(ctx, &g.link)
}

func (g *PrivateGuard) hear(conn *cdp.Conn, m cdp.Message) {
	if m.Method == "Fetch.requestPaused" {
		request := cdp.Params[held](m)
		request.answer(conn, g.Admit(request.Request.URL) == nil)
	}
}
