package devport

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabwarden/chrome/cdp"
)

// answerTimeout is above the gateway's own, for Chrome to come back and for a tab to open.
const answerTimeout = 70 * time.Second

var (
	errNoAgent  = failure{http.StatusServiceUnavailable, "the agent does not answer: see `tabwarden status`, and run `tabwarden start`"}
	errNoAnswer = failure{http.StatusServiceUnavailable, "Chrome or the agent did not answer: see `tabwarden status`, and try again"}
)

// link is a connection to the gateway. It makes calls one at a time, and may then be relayed.
type link struct{ socket *websocket.Conn }

func dial(ctx context.Context, endpoint string) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	socket, response, err := websocket.Dial(ctx, endpoint, &websocket.DialOptions{HTTPClient: cdp.Loopback}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, turnedAway(response)
	}
	socket.SetReadLimit(-1)
	return &link{socket}, nil
}

// turnedAway passes on the gateway's reason, if it gave one. Go's own error would hold the token.
func turnedAway(response *http.Response) error {
	if response == nil || response.StatusCode < http.StatusBadRequest {
		return errNoAgent
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
	return failure{response.StatusCode, strings.TrimSpace(string(reason))}
}

// call makes a call and decodes its result, unless result is nil. Events before the reply are dropped.
func (l *link) call(ctx context.Context, method string, params cdp.Object, result any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var reply struct {
		ID     int
		Result json.RawMessage
		Error  *cdp.Error
	}
	err := wsjson.Write(ctx, l.socket, cdp.Object{"id": 1, "method": method, "params": params})
	for err == nil && reply.ID == 0 {
		err = wsjson.Read(ctx, l.socket, &reply)
	}
	switch {
	case err != nil:
		return errNoAnswer
	case reply.Error != nil && strings.HasPrefix(reply.Error.Message, "No target with given id"):
		return failure{http.StatusNotFound, "No such target id in this session: see /json/list"}
	case reply.Error != nil:
		return reply.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply.Result, result)
}

func (l *link) close() { _ = l.socket.CloseNow() }
