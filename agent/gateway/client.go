package gateway

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"tabwarden/chrome/cdp"
)

// client is one connection to the gateway, with its own connection to Chrome.
type client struct {
	gateway *Gateway
	session string
	ctx     context.Context
	hangUp  context.CancelFunc
	gone    chan struct{}
	tasks   sync.WaitGroup

	socket   atomic.Pointer[websocket.Conn]
	lastUsed atomic.Int64 // the tab that it last navigated or sent input to
	chrome   *cdp.Conn
	keeper   *keeper

	writing  sync.Mutex
	stalled  *time.Timer
	updating sync.Mutex  // held while the client's list of tabs is brought up to date
	queued   atomic.Bool // an update is waiting for its turn

	mu          sync.Mutex
	attachments map[string]*attachment // by DevTools session id
	expected    map[string]int         // the tab of each target that we have let it attach to
	pending     map[callKey]pendingCall
	downloads   downloads
}

// attachment is one DevTools session. The word "session" is taken by the name that owns tabs.
type attachment struct {
	id     string
	parent *attachment
	target string
	tab    int // 0 for a browser session

	// Guarded by the client's mutex.
	autoAttach *autoAttaching
	discovery  *discovery
	dialogOpen bool
	press      *press
}

type callKey struct {
	session string
	id      int
}

// pendingCall is what to do once a call has been answered.
type pendingCall []func()

func newClient(ctx context.Context, g *Gateway, session string) *client {
	c := &client{
		gateway:     g,
		session:     session,
		gone:        make(chan struct{}),
		attachments: map[string]*attachment{"": {}},
		expected:    map[string]int{},
		pending:     map[callKey]pendingCall{},
		downloads:   downloads{names: map[string]string{}},
	}
	c.ctx, c.hangUp = context.WithCancel(ctx)
	return c
}

// dial connects to Chrome, and waits for it if it is restarting.
func (c *client) dial(request context.Context) error {
	ctx, cancel := context.WithTimeout(c.ctx, chromePatience)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	err := cdp.ErrClosed
	for v := range c.gateway.view.Follow(ctx) {
		if v.known() {
			c.keeper = v.keeper
			if c.chrome, err = cdp.Dial(ctx, v.keeper.address, c.fromChrome); err == nil {
				break
			}
		}
	}
	return err
}

// serve relays until either side hangs up.
func (c *client) serve(socket *websocket.Conn) {
	socket.SetReadLimit(maxMessage)
	c.stalled = time.AfterFunc(writePatience, c.hangUp)
	c.stalled.Stop()
	c.socket.Store(socket)
	c.tasks.Go(c.followOwnership)
	c.tasks.Go(func() {
		defer c.hangUp()
		_ = cdp.ReadEach(socket, c.fromClient)
	})
	select {
	case <-c.ctx.Done():
	case <-c.chrome.Done():
	case <-c.keeper.ctx.Done():
	}
	c.hangUp()
	_ = socket.CloseNow()
}

// leaveChrome dismisses the dialogs that the client left open, which would hang their tabs for the
// next one. Chrome undoes everything else when the connection closes.
func (c *client) leaveChrome() {
	c.hangUp()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, c.chrome.Close)()
	for _, a := range c.attachmentsWhere(func(a *attachment) bool { return a.dialogOpen }) {
		if c.owns(c.gateway.view.Get(), a.tab) {
			_ = c.chrome.Call(ctx, a.id, "Page.handleJavaScriptDialog", cdp.Object{"accept": false}, nil)
		}
	}
	c.chrome.Close()
	<-c.chrome.Done()
	c.tasks.Wait()
	for key := range c.pending {
		c.settle(key)
	}
}

// ownership returns the current view, and waits for one while the extension is away. If it stays
// away, the client is disconnected and the view is empty.
func (c *client) ownership() view {
	v := c.gateway.view.Get()
	if !v.known() {
		ctx, cancel := context.WithTimeout(c.ctx, chromePatience)
		defer cancel()
		v, _ = c.gateway.view.Await(ctx, func(v view) bool { return v.known() || v.keeper != c.keeper })
	}
	if !v.known() || v.keeper != c.keeper {
		c.hangUp()
		return view{}
	}
	return v
}

func (c *client) owns(v view, tab int) bool { return v.owners[tab] == c.session }

// mayUse says whether messages may pass on a DevTools session.
func (c *client) mayUse(v view, a *attachment) bool {
	return a != nil && v.known() && (a.tab == 0 || c.owns(v, a.tab))
}

func (c *client) attachment(id string) *attachment {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.attachments[id]
}

func (c *client) attachmentsWhere(match func(*attachment) bool) []*attachment {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []*attachment
	for _, a := range c.attachments {
		if match(a) {
			found = append(found, a)
		}
	}
	return found
}

// settle marks a call as answered, and says whether it was still waiting.
func (c *client) settle(key callKey) bool {
	c.mu.Lock()
	then, waiting := c.pending[key]
	delete(c.pending, key)
	c.mu.Unlock()
	for _, do := range then {
		do()
	}
	return waiting
}

func (c *client) write(raw []byte) {
	socket := c.socket.Load()
	if socket == nil {
		return
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.stalled.Reset(writePatience)
	defer c.stalled.Stop()
	if socket.Write(context.Background(), websocket.MessageText, raw) != nil {
		c.hangUp()
	}
}

// message is a reply or an event of our own making.
type message struct {
	ID      *int       `json:"id,omitempty"`
	Method  string     `json:"method,omitempty"`
	Params  any        `json:"params,omitempty"`
	Result  any        `json:"result,omitempty"`
	Error   *cdp.Error `json:"error,omitempty"`
	Session string     `json:"sessionId,omitempty"`
}

func (c *client) emit(session, method string, params any) {
	c.write(encode(message{Method: method, Params: params, Session: session}))
}

// reply answers a pending call in Chrome's place.
func (c *client) reply(key callKey, result any, err error) {
	if c.settle(key) {
		c.write(encodeReply(key, result, err))
	}
}

func encodeReply(key callKey, result any, err error) []byte {
	m := message{ID: &key.id, Session: key.session}
	switch {
	case err == nil && result == nil:
		m.Result = struct{}{}
	case err == nil:
		m.Result = result
	case !errors.As(err, &m.Error):
		m.Error = &cdp.Error{Code: codeRefused, Message: "tabwarden: " + err.Error()}
	}
	return encode(m)
}
