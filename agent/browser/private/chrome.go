package private

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"tabwarden/chrome/cdp"
)

const startPatience = 25 * time.Second

// ErrEnded is the error of a call to a private Chrome that has ended.
var ErrEnded = errors.New("the session's private Chrome has ended")

// chrome is one private Chrome. Its pipe is one connection, which each client shares through a
// browser session of its own.
type chrome struct {
	*process
	census *census
	outbox *mailbox
	ended  chan struct{}

	screening screening

	lastID   atomic.Int32
	waiting  sync.Map // of chan []byte, by the id of our own call
	channels sync.Map // of *Channel, by each DevTools session id in it
}

func start(command func(context.Context) ([]string, error), changed func(), downloaded func(Download), visited func(string) bool) (*chrome, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startPatience)
	defer cancel()
	if command == nil {
		return nil, errors.New("this gateway has not been told where Chrome is")
	}
	line, err := command(ctx)
	if err != nil {
		return nil, err
	}
	p, err := launch(line)
	if err != nil {
		return nil, err
	}
	c := &chrome{process: p, census: newCensus(p.downloads(), changed, downloaded, visited), outbox: newMailbox(), ended: make(chan struct{})}
	go c.read()
	go c.outbox.deliver(func(raw []byte) {
		if _, err := p.to.Write(append(raw, 0)); err != nil {
			c.stop()
		}
	})
	c.send("", "Browser.setDownloadBehavior", cdp.Object{"behavior": "default", "eventsEnabled": true})
	if err := c.call(ctx, "", "Target.setDiscoverTargets", cdp.Object{"discover": true, "filter": []cdp.Object{{}}}, nil); err != nil {
		c.stop()
		c.wait(func() {})
		return nil, err
	}
	return c, nil
}

// wait returns once Chrome and its folder have gone. It calls ended before any client hears of that.
func (c *chrome) wait(ended func()) {
	<-c.ended
	ended()
	c.outbox.close()
	for _, channel := range c.channels.Range {
		channel.(*Channel).inbox.close()
	}
	c.stop()
	c.process.wait()
}

func (c *chrome) read() {
	defer close(c.ended)
	for pipe := bufio.NewReaderSize(c.from, 64<<10); ; {
		raw, err := pipe.ReadBytes(0)
		if err != nil {
			return
		}
		if m, err := cdp.Read(raw[:len(raw)-1]); err != nil {
			slog.Warn("dropped a message from a private Chrome", "because", err)
		} else {
			c.route(m)
		}
	}
}

func (c *chrome) route(m cdp.Message) {
	if m.ID <= cdp.ReservedID {
		if waiter, ok := c.waiting.LoadAndDelete(m.ID); ok {
			waiter.(chan []byte) <- m.Raw
		}
		return
	}
	found, ok := c.channels.Load(m.Session)
	if !ok {
		if m.Session == "" {
			c.census.note(m)
		}
		return
	}
	channel := found.(*Channel)
	switch m.Method {
	case "Browser.downloadWillBegin", "Browser.downloadProgress": // Only those who ask hear of a download in a context.
		c.census.note(m)
	case "Target.attachedToTarget":
		c.channels.Store(cdp.Params[struct{ SessionID string }](m).SessionID, channel)
	case "Target.detachedFromTarget":
		c.channels.Delete(cdp.Params[struct{ SessionID string }](m).SessionID)
	}
	if !channel.inbox.post(m.Raw) {
		channel.Close() // Its client has stopped reading, and must not stall the others.
	}
}

func (c *chrome) encode(session, method string, params any) (id int, raw []byte) {
	id = cdp.ReservedID - int(c.lastID.Add(1))
	call := cdp.Object{"id": id, "method": method, "params": params}
	if params == nil {
		delete(call, "params")
	}
	if session != "" {
		call["sessionId"] = session
	}
	raw, _ = json.Marshal(call) // Our own parameters always have a JSON form.
	return id, raw
}

// send makes a call whose outcome does not matter.
func (c *chrome) send(session, method string, params any) {
	_, raw := c.encode(session, method, params)
	c.outbox.post(raw)
}

func (c *chrome) call(ctx context.Context, session, method string, params, result any) error {
	id, raw := c.encode(session, method, params)
	answer := make(chan []byte, 1)
	c.waiting.Store(id, answer)
	defer c.waiting.Delete(id)
	if !c.outbox.post(raw) {
		return ErrEnded
	}
	select {
	case raw := <-answer:
		reply := struct {
			Result any
			Error  *cdp.Error
		}{Result: result}
		if err := json.Unmarshal(raw, &reply); err != nil || reply.Error == nil {
			return err
		}
		return reply.Error
	case <-c.ended:
		return ErrEnded
	case <-ctx.Done():
		return ctx.Err()
	}
}
