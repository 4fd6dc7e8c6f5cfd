// Package chat runs an MCP server for one chat, under a session name that no other live chat has,
// and tells the chat what happens around it.
package chat

import (
	"context"
	"io"
	"os"
	"sync"

	"tabwarden/agent/api"
	"tabwarden/agent/chat/mcp"
	"tabwarden/agent/home/config"
)

// Chat is one MCP client's use of a session.
type Chat struct {
	Home    config.Home
	Agent   api.Client
	Session string
	// Server's command may be empty or only options, for the default server.
	Server Server
	// Private says that the server drives the session's private Chrome.
	Private bool
	// Warn gets what goes wrong without ending the chat.
	Warn func(error)
}

// Run relays between the client and the server until either ends, and returns the server's exit code.
func (c Chat) Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	news := newNews(c)
	background.Go(func() { news.follow(ctx) })
	defer news.awaitFirst(ctx) // Even a chat that ends at once says if the agent is down.

	program, err := c.findProgram(ctx)
	if err != nil {
		return 0, err
	}
	defer program.release()
	relay := &mcp.Relay{
		Server: c.runner(program, stderr), Memory: program.memory, Warn: c.Warn,
		Voice: mcp.Voice{Instructions: c.instructions(), Tools: c.tools(), Guard: news},
	}
	background.Go(func() {
		select {
		case <-news.worked: // so that npm slows no start, and costs an idle chat nothing
			c.refresh(ctx, program, relay)
		case <-ctx.Done():
		}
	})
	code, err := relay.Run(ctx, stdin, stdout)
	if (code != 0 || err != nil) && !relay.Heard() && ctx.Err() == nil {
		c.mend(ctx, program)
	}
	return code, err
}

// runner runs a program as this chat's server.
func (c Chat) runner(p program, stderr io.Writer) mcp.Server {
	server := c.Server
	server.Command, server.env = p.command, p.env
	return func(ctx context.Context, stdin *os.File, stdout io.Writer) (int, error) {
		return server.Run(ctx, stdin, stdout, stderr)
	}
}
