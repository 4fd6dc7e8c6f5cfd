package agent

import (
	"context"
	"maps"
	"slices"

	"tabwarden/agent/supervisor"
)

func (a *agent) stripActions() actions { return actions{} }

// informExtension keeps the extension's settings up to date.
func (a *agent) informExtension(ctx context.Context) {
	var (
		told      *supervisor.Tabs
		maxTabs   int
		connected []string
	)
	for range a.follow(ctx) {
		seen, names := a.supervisor.Snapshot.Get(), slices.Sorted(maps.Keys(a.gateway.Clients()))
		if seen.Tabs == nil || seen.Tabs == told && seen.Config.Sessions.MaxTabs == maxTabs && slices.Equal(names, connected) {
			continue
		}
		if seen.Tabs.Configure(ctx, seen.Config.Sessions.MaxTabs, names) == nil {
			told, maxTabs, connected = seen.Tabs, seen.Config.Sessions.MaxTabs, names
		}
	}
}
