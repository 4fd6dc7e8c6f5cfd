package changes

import (
	"context"
	"encoding/json"

	"tabwarden/agent/browser/targets"
	"tabwarden/agent/model/web"
)

// FollowExtension takes the writes of a shared Chrome from each of its extension's workers, until ctx ends.
// The extension hears of a tab's first request and of those with no client, and of no image or script.
// See extension/src/desk/writes.js.
func (t *Tracker) FollowExtension(ctx context.Context, index *targets.Index) {
	for extension := index.Known(ctx).Extension; ctx.Err() == nil; extension = index.Known(ctx).Extension {
		extension.Listen("write", func(told json.RawMessage) { t.hearExtension(index.View.Get(), told) })
		index.View.Await(ctx, func(v targets.View) bool { return v.Extension != extension })
	}
}

func (t *Tracker) hearExtension(v targets.View, told json.RawMessage) {
	var news struct {
		write
		Initiator string
		Outcome   *outcome
	}
	if json.Unmarshal(told, &news) != nil {
		return
	}
	w := news.write
	switch {
	case news.Outcome != nil:
		t.ended(w.ID, *news.Outcome)
		return
	case w.Tab > 0:
		w.page, w.top = t.pageOf(w.Tab), v.Tab(w.Tab).URL
	default:
		w.Tab, w.worker = 0, web.WholeSiteOf(news.Initiator)
		w.Session = soleUser(v, w.worker)
	}
	if w.Session != "" || w.worker != "" {
		t.began(w)
	}
}

// pageOf also knows a tab that has just left the strip.
func (t *Tracker) pageOf(tab int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for target, p := range t.pages {
		if p.tab == tab {
			return target
		}
	}
	return ""
}

// soleUser names the session that alone is using a site's workers, or "".
func soleUser(v targets.View, site string) string {
	for _, session := range v.Sessions() {
		for _, worker := range v.Workers(session) {
			if worker.Site == site {
				return session
			}
		}
	}
	return ""
}
