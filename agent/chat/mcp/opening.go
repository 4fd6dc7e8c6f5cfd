package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// opening is what each new server must be told, to stand where the client believes that it does.
type opening struct {
	// Only the relay's own goroutine uses these.
	handshake string // the topic of initialize
	hasRoots  bool
	stateless stateless

	mu    sync.Mutex
	steps []step
}

type step struct {
	key   string // a request's topic
	sent  message
	reply message // that the client got
}

func (o *opening) topicOf(request message) string {
	topic, p := topicOf(request, o.handshake), request.params()
	if request.Method == "initialize" {
		o.handshake, o.hasRoots = topic, p.Capabilities["roots"] != nil
	}
	o.stateless = p.Meta.stateless
	return topic
}

// keep adds a step, in place of any earlier one with its key.
func (o *opening) keep(key string, sent, reply message) {
	o.drop(key)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.steps = append(o.steps, step{key, sent, reply})
}

func (o *opening) drop(key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.steps = slices.DeleteFunc(o.steps, func(s step) bool { return s.key == key })
}

func (o *opening) noteReply(key string, reply message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if at := slices.IndexFunc(o.steps, func(s step) bool { return s.key == key }); at >= 0 {
		o.steps[at].reply = reply
	}
}

func (o *opening) all() []step {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.steps)
}

// replay gives a new server the opening, and tells the client if its tools are not those that it knows.
func (r *Relay) replay(p *process) {
	for _, s := range r.opening.all() {
		if !s.sent.isRequest() || s.isSubscription() {
			p.in.write(s.sent.raw)
			continue
		}
		reply, err := r.pending.ask(p.ctx, &p.in, s.sent)
		if err != nil {
			return // The server has ended.
		}
		r.learn(s.key, s.sent, reply)
		if s.sent.Method == "tools/list" && !sameTools(s.reply, reply) {
			r.announceTools()
		}
	}
}

// From MCP 2026-07-28 on, a client hears of changes only through a subscription. The relay
// acknowledges and keeps each itself, since it outlasts any one run of the server.
const (
	subscriptionPrefix = "subscription "
	subscriptionID     = "io.modelcontextprotocol/subscriptionId"
	acknowledged       = "notifications/subscriptions/acknowledged"
)

func subscriptionKey(id json.RawMessage) string { return subscriptionPrefix + idKey(id) }

func (s step) isSubscription() bool { return strings.HasPrefix(s.key, subscriptionPrefix) }

func (r *Relay) subscribe(m message) {
	if r.pending.take(m.ID) == nil {
		return
	}
	r.opening.keep(subscriptionKey(m.ID), m, message{})
	r.toClient.write(onSubscription(m, acknowledged, object{}.with("notifications", r.opening.honoured(m.params().Notifications))))
	r.tell(m)
}

// honoured leaves out of a subscription what the server has said that it does not send.
func (o *opening) honoured(wanted object) object {
	var offers map[string]map[string]any
	for _, s := range o.all() {
		if s.sent.Method == "server/discover" {
			offers = member[map[string]map[string]any](s.reply.result(), "capabilities")
		}
	}
	honoured := object{}
	for kind, offered := range map[string]any{
		"toolsListChanged":      true,
		"promptsListChanged":    offers["prompts"]["listChanged"],
		"resourcesListChanged":  offers["resources"]["listChanged"],
		"resourceSubscriptions": offers["resources"]["subscribe"],
	} {
		if wanted[kind] != nil && (offered == true || offers == nil) {
			honoured[kind] = wanted[kind]
		}
	}
	return honoured
}

// aboutSubscription says whether a message from the server begins or ends one.
func (o *opening) aboutSubscription(m message) bool {
	return m.Method == acknowledged || m.isReply() && slices.ContainsFunc(o.all(), func(s step) bool { return s.key == subscriptionKey(m.ID) })
}

func (r *Relay) announceTools() {
	const changed = "notifications/tools/list_changed"
	if r.opening.handshake != "" {
		r.toClient.write(notification(changed, object{}).raw)
	}
	for _, s := range r.opening.all() {
		if s.isSubscription() && member[bool](s.sent.params().Notifications, "toolsListChanged") {
			r.toClient.write(onSubscription(s.sent, changed, object{}))
		}
	}
}

func onSubscription(listen message, method string, params object) []byte {
	return notification(method, params.with("_meta", object{subscriptionID: listen.ID})).raw
}
