// Package handshake lets in the DevTools clients that Chrome would, and keeps web pages out.
package handshake

import (
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/coder/websocket"
)

// Check refuses a request that a web page may have made to a loopback port.
func Check(r *http.Request, port string) error {
	if _, fromPage := r.Header["Origin"]; fromPage {
		return errors.New("web pages may not connect: send no Origin header")
	}
	if madeForPage(r.Header) {
		return errors.New("web pages may not connect: send no Sec-Fetch-Site header")
	}
	// A page that has rebound its name to loopback still sends that name. chromedriver leaves the port out.
	if name := strings.TrimSuffix(r.Host, ":"+port); name != "127.0.0.1" && name != "localhost" {
		return errors.New("unexpected Host header: connect to 127.0.0.1:" + port)
	}
	return nil
}

// madeForPage recognises a navigation, an image and the like, which have no Origin. Chrome's network
// code describes every request to loopback, and in chromedriver it says that no page is involved.
func madeForPage(h http.Header) bool {
	_, described := h["Sec-Fetch-Site"]
	return described && (h.Get("Sec-Fetch-Site") != "none" || h.Get("Sec-Fetch-Mode") != "no-cors" || h.Get("Sec-Fetch-Dest") != "empty")
}

const (
	keyHeader = "Sec-WebSocket-Key"
	anyKey    = "AAAAAAAAAAAAAAAAAAAAAA=="
	keySalt   = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" // RFC 6455, section 1.3
)

// Accept turns a request into a WebSocket, or answers it with the reason why not. Like Chrome, it
// takes any text as the key: rod sends "nil".
//
// A client that is not standard must get neither a ping nor a close frame. Chrome sends none, and
// rod reads every frame as JSON and panics.
func Accept(w http.ResponseWriter, r *http.Request) (socket *websocket.Conn, standard bool, err error) {
	key := r.Header.Get(keyHeader)
	nonce, err := base64.StdEncoding.DecodeString(key)
	standard = err == nil && len(nonce) == 16
	if !standard && key != "" {
		r = r.Clone(r.Context())
		r.Header.Set(keyHeader, anyKey)
		w = answering{w, key}
	}
	socket, err = websocket.Accept(w, r, nil)
	return socket, standard, err
}

// answering answers the client's own key, in place of the one that the library was shown.
type answering struct {
	http.ResponseWriter
	key string
}

func (a answering) WriteHeader(status int) {
	if status == http.StatusSwitchingProtocols {
		sum := sha1.Sum([]byte(a.key + keySalt))
		a.Header().Set("Sec-WebSocket-Accept", base64.StdEncoding.EncodeToString(sum[:]))
	}
	a.ResponseWriter.WriteHeader(status)
}

// Unwrap lets the library take over the connection.
func (a answering) Unwrap() http.ResponseWriter { return a.ResponseWriter }
