package private

import (
	"context"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// Tab is a page of a private Chrome.
type Tab struct {
	cdp.Target
	Title string
}

// Counts counts the private tabs of each session that has any. It never waits.
func (p *Pool) Counts() map[string]int {
	counts := map[string]int{}
	for session, c := range p.chromes() {
		if count := c.countTabs(); count > 0 {
			counts[session] = count
		}
	}
	return counts
}

// Tabs lists a session's private tabs, by title.
func (p *Pool) Tabs(ctx context.Context, session string) ([]Tab, error) {
	c := p.chromes()[session]
	if c == nil {
		return nil, nil
	}
	var all struct{ TargetInfos []Tab }
	err := c.Call(ctx, "", "Target.getTargets", nil, &all)
	tabs := slices.DeleteFunc(all.TargetInfos, func(tab Tab) bool { return !isTab(tab.Target) })
	slices.SortStableFunc(tabs, func(a, b Tab) int { return strings.Compare(a.Title, b.Title) })
	return tabs, err
}

// CloseTab closes a session's private tab.
func (p *Pool) CloseTab(ctx context.Context, session, target string) error {
	c := p.chromes()[session]
	if c == nil {
		return nil
	}
	return c.Call(ctx, "", "Target.closeTarget", cdp.Object{"targetId": target}, nil)
}
