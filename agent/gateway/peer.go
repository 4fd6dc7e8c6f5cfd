package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/gateway/handshake"
	"tabwarden/chrome/cdp"
)

// peer is the client's end of a connection: its socket, and its calls that await a reply.
type peer struct {
	session string
	ctx     context.Context
	hangUp  context.CancelFunc
	gone    chan struct{}
	tasks   sync.WaitGroup // each ends with ctx

	autoAttaches atomic.Bool // it is given each new tab unasked

	socket   atomic.Pointer[websocket.Conn]
	pingable atomic.Bool // rod, which has a WebSocket of its own making, panics at a ping
	writing  sync.Mutex
	stalled  *time.Timer

	mu      sync.Mutex
	pending map[callKey][]func() // what to do once each call has been answered
}

// callKey tells a call from the client's others. Each DevTools session has ids of its own.
type callKey struct {
	session string
	id      int
}

func newPeer(ctx context.Context, session string) *peer {
	p := &peer{session: session, gone: make(chan struct{}), pending: map[callKey][]func(){}}
	p.ctx, p.hangUp = context.WithCancel(ctx)
	p.stalled = time.AfterFunc(writeTimeout, p.hangUp)
	p.stalled.Stop()
	return p
}

// upgrade takes the client's WebSocket, and has it served. A handshake that fails has had its answer.
func (p *peer) upgrade(w http.ResponseWriter, r *http.Request, serve func(*websocket.Conn)) {
	socket, standard, err := handshake.Accept(w, r)
	if err == nil {
		p.pingable.Store(standard)
		serve(socket)
	}
}

// read passes each of the client's messages to handle, until either side hangs up.
func (p *peer) read(socket *websocket.Conn, handle func([]byte)) {
	defer p.hangUp()
	socket.SetReadLimit(maxMessage)
	p.socket.Store(socket)
	context.AfterFunc(p.ctx, func() { _ = socket.CloseNow() })
	_ = cdp.ReadEach(socket, handle) // However a client goes, it is no failure of ours.
}

func (p *peer) write(raw []byte) {
	socket := p.socket.Load()
	if socket == nil {
		return
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	p.stalled.Reset(writeTimeout)
	defer p.stalled.Stop()
	if socket.Write(context.Background(), websocket.MessageText, raw) != nil {
		p.hangUp()
	}
}

// emit sends an event of our own making.
func (p *peer) emit(session, method string, params any) {
	p.write(encode(message{Method: method, Params: params, Session: session}))
}

// await counts a call as pending.
func (p *peer) await(key callKey) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch _, repeated := p.pending[key]; {
	case repeated:
		return fmt.Errorf("the id %d already awaits a reply", key.id)
	case len(p.pending) >= maxPending:
		return fmt.Errorf("%d calls await a reply, which is the limit: wait for some", maxPending)
	}
	p.pending[key] = nil
	return nil
}

func (p *peer) whenAnswered(key callKey, do func()) {
	p.mu.Lock()
	then, waiting := p.pending[key]
	if waiting {
		p.pending[key] = append(then, do)
	}
	p.mu.Unlock()
	if !waiting {
		do()
	}
}

// settle marks a call as answered, and says whether it was still waiting.
func (p *peer) settle(key callKey) bool {
	p.mu.Lock()
	then, waiting := p.pending[key]
	delete(p.pending, key)
	p.mu.Unlock()
	for _, do := range then {
		do()
	}
	return waiting
}

func (p *peer) unanswered() []callKey {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.pending))
}

// reply answers a pending call in Chrome's place.
func (p *peer) reply(key callKey, result any, err error) {
	if p.settle(key) {
		p.write(encodeReply(key, result, err))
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

func encodeReply(key callKey, result any, err error) []byte {
	m := message{ID: &key.id, Session: key.session}
	switch {
	case errors.Is(err, errNoSession):
		m.Error, m.Session = errNoSession, ""
	case err == nil && result == nil:
		m.Result = struct{}{}
	case err == nil:
		m.Result = result
	case !errors.As(err, &m.Error):
		m.Error = &cdp.Error{Code: codeRefused, Message: "tabwarden: " + err.Error()}
	}
	return encode(m)
}
