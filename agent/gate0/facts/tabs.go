package facts

import (
	"context"
	"errors"
	"strings"

	"tabwarden/agent/gate0"
	"tabwarden/agent/model"
	"tabwarden/chrome/cdp"
)

// survey is what extension/src/gate0.js reads. The strip is an instant newer than the rest.
type survey struct {
	Pages   map[int]surveyedPage
	Openers map[int]int
	Focused bool
	Strip   model.Strip
}

type surveyedPage struct {
	URL   string
	State gate0.Page
}

// Tabs is the part of Glance that the extension knows.
func Tabs(ctx context.Context, tabs Extension) (facts gate0.Facts, err error) {
	err = readTabs(ctx, tabs, false, &facts)
	return facts, err
}

func readTabs(ctx context.Context, tabs Extension, withPages bool, facts *gate0.Facts) error {
	var seen survey
	err := tabs.Do(ctx, &seen, "survey", withPages)
	facts.Strip, facts.Pages, facts.Openers, facts.Focused = seen.Strip, seen.pages(), seen.Openers, seen.Focused
	return err
}

// pages counts a tab as pending if it has joined a group or moved on since the survey.
func (s survey) pages() map[int]gate0.Page {
	pages := map[int]gate0.Page{}
	for _, tab := range s.Strip.Tabs {
		page, surveyed := s.Pages[tab.ID]
		const long = 2000 // The strip cuts a very long address short.
		if same := page.URL == tab.URL || len(tab.URL) > long && strings.HasPrefix(page.URL, tab.URL); !surveyed || !same {
			page.State = gate0.Pending
		}
		if tab.Group != (model.Group{}) && page.State != gate0.Loaded {
			pages[tab.ID] = page.State
		}
	}
	return pages
}

// covered says whether an incognito window or another profile's may be in front. The extension
// sees neither, and Chrome does not tell which of its windows was on top once another app has the
// keyboard. So any that is on the screen counts, unless one of ours has the keyboard.
func covered(ctx context.Context, chrome *cdp.Conn, ours string, facts gate0.Facts) (bool, error) {
	if facts.Focused {
		return false, nil
	}
	var all struct {
		TargetInfos []struct{ TargetID, BrowserContextID string }
	}
	if err := chrome.Call(ctx, "", "Target.getTargets", cdp.Object{"filter": []cdp.Object{{"type": "page"}}}, &all); err != nil {
		return false, err
	}
	for _, page := range all.TargetInfos {
		if page.BrowserContextID == ours {
			continue
		}
		var window struct{ Bounds struct{ WindowState string } }
		err := chrome.Call(ctx, "", "Browser.getWindowForTarget", cdp.Object{"targetId": page.TargetID}, &window)
		if _, windowless := errors.AsType[*cdp.Error](err); !windowless && window.Bounds.WindowState != "minimized" {
			return true, err
		}
	}
	return false, nil
}
