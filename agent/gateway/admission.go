package gateway

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"tabwarden/agent/gateway/handshake"
	"tabwarden/agent/model"
)

// Endpoint is the address at which a session's clients connect.
func Endpoint(port int, secret, session string) string {
	// Playwright leaves the query out of its logs and errors.
	return fmt.Sprintf("ws://127.0.0.1:%d/session/%s?token=%s", port, url.PathEscape(session), Token(secret, session))
}

const privateKey = "private"

// PrivateEndpoint is the address at which a client gets its session's private Chrome, and nothing of the shared one.
func PrivateEndpoint(port int, secret, session string) string {
	return Endpoint(port, secret, session) + "&" + privateKey + "=1"
}

// Token is the part of an endpoint that proves the right to its session.
func Token(secret, session string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(session))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// admit names the session that a request has the right to.
func admit(r *http.Request, port, secret string) (string, error) {
	if err := handshake.Check(r, port); err != nil {
		return "", err
	}
	session, named := strings.CutPrefix(r.URL.Path, "/session/")
	proven := hmac.Equal([]byte(r.URL.Query().Get("token")), []byte(Token(secret, session)))
	if !named || !proven || secret == "" || model.CheckName(session) != nil {
		return "", errors.New("missing or wrong token: use the address that `tabwarden endpoint` prints")
	}
	// Anyone can read a token in a command line. Where the system does not name the user, the token must do.
	if err := handshake.CheckUser(r); errors.Is(err, handshake.ErrOtherUser) {
		return "", err
	}
	return session, nil
}
