package gateway

import (
	"strings"
	"time"

	"tabwarden/chrome/cdp"
)

// watchNavigation lets explainAbort tell a navigation that we end on its way: one that is redirected
// to a closed site, or that would put a question to the person.
func (r *request) watchNavigation() {
	navigation, began := r.fence().Navigating(r.c.session), time.Now()
	r.c.navigations.Store(r.key, func() error {
		if why := navigation.End(); why != nil || r.twin != nil { // A private Chrome asks no questions.
			return why
		}
		return r.c.keeper.Quiet.Stopped(r.on.place.Tab, began)
	})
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
