package extension

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tabwarden/chrome/cdp"
)

// startLooks is about two seconds of polling, for a worker that no page can start to start by itself.
const startLooks = 80

// awaken returns the target of the worker in a browser context, or in any if that is "".
func awaken(ctx context.Context, parent *cdp.Conn, browserContext string) (target string, err error) {
	chrome, err := parent.Open(ctx, nil)
	if err != nil {
		return "", err
	}
	defer chrome.Close()
	var page string
	looks := 0
	err = poll(ctx, func() (bool, error) {
		workers, err := targetsIn(ctx, chrome, browserContext, "service_worker")
		for _, worker := range workers {
			if strings.HasPrefix(worker.URL, Origin) {
				target = worker.ID
				return true, nil
			}
		}
		// A worker that has just been loaded starts by itself.
		looks++
		if err != nil || looks%10 != 0 {
			return false, err
		}
		if page == "" {
			page, err = pageIn(ctx, chrome, browserContext)
			if err != nil && looks < startLooks {
				return false, nil
			}
		}
		chrome.Send(page, "ServiceWorker.enable", nil)
		chrome.Send(page, "ServiceWorker.startWorker", cdp.Object{"scopeURL": Origin})
		return false, err
	})
	return target, err
}

func targetsIn(ctx context.Context, chrome *cdp.Conn, browserContext, kind string) ([]cdp.Target, error) {
	targets, err := chrome.Targets(ctx, kind)
	return slices.DeleteFunc(targets, func(t cdp.Target) bool { return browserContext != "" && t.Context != browserContext }), err
}

// pageIn attaches to a page, as only a page can start a worker. That is a hidden one, which closes
// with its connection, unless another profile was used last: Chrome then makes none in ours.
// With no window open it makes none at all.
func pageIn(ctx context.Context, chrome *cdp.Conn, browserContext string) (session string, err error) {
	params := cdp.Object{"url": "about:blank", "hidden": true, "background": true}
	if browserContext != "" {
		params["browserContextId"] = browserContext
	}
	var hidden struct{ TargetID string }
	refusal := chrome.Call(ctx, "", "Target.createTarget", params, &hidden)
	if refusal == nil {
		return chrome.Attach(ctx, hidden.TargetID)
	}
	pages, err := targetsIn(ctx, chrome, browserContext, "page")
	if len(pages) == 0 {
		return "", errors.Join(refusal, err)
	}
	return chrome.Attach(ctx, pages[0].ID)
}
