package mcp

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"time"
)

const rootsTimeout = 5 * time.Second

// readClient queues the client's messages, but for those that cannot wait their turn.
func (r *Relay) readClient(in io.Reader) {
	defer close(r.queue)
	present, leave := context.WithCancel(r.life)
	defer leave()
	readMessages(in, func(m message) {
		next := &request{message: m, present: present, arrived: time.Now()}
		switch {
		case r.pending.deliverOwn(m), r.refuseBatch(m):
			return
		case m.isReply():
			r.tell(m) // The call at the head of the queue may be waiting for it.
			return
		case m.Method == "ping" && m.isRequest() && !r.awake():
			r.toClient.write(replyTo(m, object{}).raw)
			return
		case m.Method == "notifications/cancelled":
			r.pending.take(m.params().RequestID)
		case m.isRequest():
			r.pending.add(r.life, next)
		}
		select {
		case r.queue <- next:
		case <-r.life.Done():
		}
	})
}

// refuseBatch answers a batch that holds a tool call, which would otherwise pass unchecked.
func (r *Relay) refuseBatch(m message) bool {
	var (
		batch    []message
		refusals []json.RawMessage
	)
	if m.Method != "" {
		return false
	}
	_ = json.Unmarshal(m.raw, &batch) // What does not fit is no call.
	if !slices.ContainsFunc(batch, func(m message) bool { return m.Method == "tools/call" }) {
		return false
	}
	for _, member := range batch {
		if member.isRequest() {
			refusals = append(refusals, failureOf(member, codeInvalid, "tabwarden takes no tool calls in a batch: send each by itself").raw)
		}
	}
	if len(refusals) > 0 {
		r.toClient.write(line(refusals))
	}
	return true
}

// roots follows the folder that the client says it works in.
type roots struct {
	asked   int
	answers chan string // "" if the client named no folder
}

func (r *Relay) askForRoots() {
	if !r.opening.hasRoots {
		return
	}
	r.roots.asked++
	go func() {
		ctx, cancel := context.WithTimeout(r.life, rootsTimeout)
		defer cancel()
		reply, err := r.pending.ask(ctx, &r.toClient, envelope().with("method", "roots/list"))
		if err != nil && r.life.Err() == nil {
			r.Warn(err)
		}
		select {
		case r.roots.answers <- firstFolder(reply):
		case <-r.life.Done():
		}
	}()
}

func firstFolder(reply message) string {
	for _, root := range member[[]struct{ URI string }](reply.result(), "roots") {
		if address, err := url.Parse(root.URI); err == nil && address.Scheme == "file" {
			return address.Path
		}
	}
	return ""
}

func (r *Relay) takeRoot(folder string) {
	r.roots.asked--
	if folder != "" {
		r.Voice.Guard.UseFolder(folder)
	}
}

// awaitRoots keeps a call from overtaking the answer that names its folder.
func (r *Relay) awaitRoots() {
	for r.roots.asked > 0 {
		select {
		case folder := <-r.roots.answers:
			r.takeRoot(folder)
		case <-r.life.Done():
			return
		}
	}
}
