package agent

import (
	"context"

	"tabwarden/agent/chat/claude"
)

type (
	// ServerEntry is how a client starts an MCP server.
	ServerEntry = claude.Entry
	// Registration is what became of an entry in one client's settings.
	Registration = claude.Outcome
)

// ServerName is the name under which clients know `tabwarden mcp`.
const ServerName = claude.Name

// Register adds an entry each to Claude Code and to Claude Desktop, where they are installed.
func Register(ctx context.Context, code, desktop ServerEntry) []Registration {
	return []Registration{claude.RegisterCode(ctx, code), claude.RegisterDesktop(desktop)}
}
