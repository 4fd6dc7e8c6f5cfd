package cdp

import (
	"bytes"
	"context"
	"math"
	"net/http"
	"weak"

	"github.com/coder/websocket"
)

// Loopback is an HTTP client for the gateway. It uses no proxy and follows no redirect.
var Loopback = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Dial connects to one of the gateway's endpoints, as any client does. Chrome itself is reached by Connect.
func Dial(ctx context.Context, endpoint string) (*Conn, error) {
	socket, _, err := websocket.Dial(ctx, endpoint, &websocket.DialOptions{HTTPClient: Loopback}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1)
	l := &line{
		read: func() ([]byte, error) {
			_, raw, err := socket.Read(context.Background())
			return raw, err
		},
		write:  func(raw []byte) error { return socket.Write(context.Background(), websocket.MessageText, raw) },
		hangUp: func() { _ = socket.CloseNow() },
		maxID:  math.MaxInt32, // The gateway keeps the reserved ids for itself.
	}
	return l.start(nil), nil
}

// ReadEach passes each message of a WebSocket to handle, until the socket fails. The bytes are
// valid only during the call.
func ReadEach(socket *websocket.Conn, handle func([]byte)) error {
	var spare weak.Pointer[bytes.Buffer] // weak, so that one huge screenshot does not hold memory for good
	for {
		_, reader, err := socket.Reader(context.Background())
		if err != nil {
			return err
		}
		buffer := spare.Value()
		if buffer == nil {
			buffer = new(bytes.Buffer)
			spare = weak.Make(buffer)
		}
		if _, err := buffer.ReadFrom(reader); err != nil {
			return err
		}
		handle(buffer.Bytes())
		buffer.Reset()
	}
}
