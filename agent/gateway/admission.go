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

// Pass is what an endpoint gives the right to.
type Pass struct {
	Session string
	Profile string // or "" for the one that the settings give the session
	Private bool   // the session's private Chrome, and nothing of a shared one
}

// Endpoint is the address at which its clients connect.
func (p Pass) Endpoint(port int, secret string) string {
	// Playwright leaves the query out of its logs and errors.
	address := fmt.Sprintf("ws://127.0.0.1:%d/session/%s?token=%s", port, url.PathEscape(p.Session), p.Token(secret))
	if p.Profile != "" {
		address += "&profile=" + url.QueryEscape(p.Profile)
	}
	if p.Private {
		address += "&" + privateKey + "=1"
	}
	return address
}

const privateKey = "private"

// Token is the part of an endpoint that proves the right to its session, in its profile.
func (p Pass) Token(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(p.Session))
	if p.Profile != "" {
		mac.Write([]byte("/" + p.Profile)) // No session's name has a slash.
	}
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// admit says what a request has the right to.
func admit(r *http.Request, port, secret string) (Pass, error) {
	if err := handshake.Check(r, port); err != nil {
		return Pass{}, err
	}
	session, named := strings.CutPrefix(r.URL.Path, "/session/")
	query := r.URL.Query()
	pass := Pass{Session: session, Profile: query.Get("profile"), Private: query.Has(privateKey)}
	proven := hmac.Equal([]byte(query.Get("token")), []byte(pass.Token(secret)))
	if !named || !proven || secret == "" || model.CheckName(session) != nil {
		return Pass{}, errors.New("missing or wrong token: use the address that `tabwarden endpoint` prints")
	}
	// Anyone can read a token in a command line. Where the system does not name the user, the token must do.
	if err := handshake.CheckUser(r); errors.Is(err, handshake.ErrOtherUser) {
		return Pass{}, err
	}
	return pass, nil
}
