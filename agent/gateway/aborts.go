package gateway

import (
	"strings"

	"tabwarden/chrome/cdp"
)

// watchNavigation lets explainAbort tell a navigation that is redirected to a closed site.
func (r *request) watchNavigation() {
	navigation := r.fence().Navigating(r.c.session, r.on.place.Tab)
	r.c.navigations.Store(r.key, navigation.End)
	r.c.whenAnswered(r.key, func() {
		_ = navigation.End()
		r.c.navigations.Delete(r.key)
	})
}

// explainAbort answers such a navigation with the reason, in place of Chrome's reply.
func (c *client) explainAbort(key callKey, reply cdp.Message) {
	if reason, found := c.navigations.Load(key); found && strings.Contains(string(reply.Raw), "net::ERR_ABORTED") {
		if why := reason.(func() error)(); why != nil {
			c.reply(key, nil, why)
		}
	}
}
