// Package chat runs an MCP server for one chat and its subagents. It gives each of them a current tab
// of its own, and tells each what happens around it.
package chat

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/home/config"
)

// Chat is one MCP client's use of Chrome.
type Chat struct {
	Home  config.Home
	Agent api.Client
	// Session may be "", for one that is named after the chat's folder.
	Session string
	// Profile may be "", for the one that the settings give the session.
	Profile string
	// Command runs the server. It may be empty or only options, for the default server.
	Command []string
	// Endpoint returns the endpoint that the server is to drive, and the token within it.
	Endpoint func(session string) (endpoint, token string, err error)
	// Private says that this is the endpoint of the session's private Chrome.
	Private bool
	// Idle is how long the server runs without a call.
	Idle time.Duration
	// Warn gets what belongs in the log, and does not end the chat.
	Warn func(error)
}

// Run relays between the client and the server until either ends, and returns the server's exit code.
func (c Chat) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	guard, err := newGuard(ctx, c, &background)
	if err != nil {
		return 0, err
	}
	defer guard.identity.release()
	if _, _, err := c.Endpoint(guard.served); err != nil {
		return 0, err
	}
	watcher := guard.watcher
	background.Go(func() { watcher.follow(ctx, guard.callers.hear) })
	defer watcher.catchUp(ctx) // Even a chat that ends at once says if the agent is down.

	relay := &mcp.Relay{
		Server: func(ctx context.Context, stdin *os.File, stdout io.Writer) (int, error) {
			return c.runServer(ctx, watcher.want.Get().Chat, stdin, stdout, stderr)
		},
		Memory: c.memory(), Idle: c.Idle, Warn: c.Warn,
		Voice: mcp.Voice{Instructions: c.instructions(guard.served), Tools: ownTools, Parameters: addedParameters, Guard: guard},
	}
	return relay.Run(ctx, stdin, stdout)
}
