package devport

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/coder/websocket"

	"tabwarden/agent/gateway/handshake"
	"tabwarden/chrome/cdp"
)

// maxMessage is the most that Chrome, and so the gateway, takes from a client.
const maxMessage = 100 << 20

// A translation rewrites a message, and says whether the connection ends with it.
type translation func(message []byte) (rewritten []byte, last bool)

func unchanged(message []byte) ([]byte, bool) { return message, false }

func (p *port) browserSocket(w http.ResponseWriter, r *http.Request, gateway *link) error {
	p.relay(w, r, gateway, unchanged, unchanged)
	return nil
}

func (p *port) pageSocket(w http.ResponseWriter, r *http.Request, gateway *link) error {
	var attached struct{ SessionID string }
	if err := gateway.call(r.Context(), "Target.attachToTarget", cdp.Object{"targetId": r.PathValue("target"), "flatten": true}, &attached); err != nil {
		return err
	}
	page := newPage(attached.SessionID)
	p.relay(w, r, gateway, page.fromClient, page.fromGateway)
	return nil
}

// relay accepts a client's socket, and passes messages on until either side hangs up or the port closes.
func (p *port) relay(w http.ResponseWriter, r *http.Request, gateway *link, fromClient, fromGateway translation) {
	client, _, err := handshake.Accept(w, r)
	if err != nil {
		return // Accept has answered.
	}
	p.used.Store(true)
	client.SetReadLimit(maxMessage)
	ctx, hangUp := context.WithCancel(r.Context())
	pass := func(from, to *websocket.Conn, translate translation) {
		defer hangUp()
		_ = cdp.ReadEach(from, func(message []byte) {
			message, last := translate(message)
			if to.Write(context.Background(), websocket.MessageText, message) != nil || last {
				hangUp()
			}
		})
	}
	var passing sync.WaitGroup
	passing.Go(func() { pass(client, gateway.socket, fromClient) })
	passing.Go(func() { pass(gateway.socket, client, fromGateway) })
	<-ctx.Done()
	gateway.close()
	_ = client.CloseNow()
	passing.Wait()
}

// page makes one DevTools session look like a whole connection. The sessions inside it keep their ids.
type page struct {
	session string
	ending  []byte // of its messages: Chrome and the gateway both write the session last
}

func newPage(session string) page {
	return page{session, []byte(`,"sessionId":"` + session + `"}`)}
}

func (p page) fromClient(message []byte) ([]byte, bool) {
	var call map[string]json.RawMessage
	if json.Unmarshal(message, &call) != nil || call == nil {
		return message, false // The gateway says what is wrong with it.
	}
	if named := string(call["sessionId"]); named != "" && named != `""` && named != "null" {
		return message, false
	}
	call["sessionId"] = json.RawMessage(`"` + p.session + `"`)
	message, err := json.Marshal(call)
	return message, err != nil
}

func (p page) fromGateway(message []byte) ([]byte, bool) {
	if body, found := bytes.CutSuffix(message, p.ending); found {
		return append(body, '}'), false
	}
	if bytes.HasPrefix(message, []byte(`{"method":"Target.detachedFromTarget"`)) &&
		cdp.Params[struct{ SessionID string }](cdp.Message{Raw: message}).SessionID == p.session {
		return []byte(`{"method":"Inspector.detached","params":{"reason":"target_closed"}}`), true
	}
	return message, false
}
