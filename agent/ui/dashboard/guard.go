package dashboard

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// AddressLife is how long an address lets a page in. A browser writes every address to its history,
// so an address holds only a ticket. The page trades that for the key, which it keeps for its own tab.
const AddressLife = 15 * time.Minute

// Address is where the dashboard opens, from now until AddressLife has passed.
func Address(port int, secret string, now time.Time) string {
	return fmt.Sprintf("http://127.0.0.1:%d%s#%s", port, Path, ticket(secret, now.Add(AddressLife).Unix()))
}

func ticket(secret string, expiry int64) string {
	until := strconv.FormatInt(expiry, 36)
	return until + "-" + sign(secret, "ticket "+until)
}

func keyOf(secret string) string { return sign(secret, "key") }

func sign(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

func (s *Server) opens(key string) bool {
	secret, _ := s.Secret()
	return secret != "" && hmac.Equal([]byte(key), []byte(keyOf(secret)))
}

// awaitRevoking returns once the key no longer opens the dashboard, or ctx has ended.
func (s *Server) awaitRevoking(ctx context.Context, key string) {
	for _, changed := s.Secret(); s.opens(key); _, changed = s.Secret() {
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

var (
	errNoKey       = errors.New("the key is missing or wrong: run `tabwarden dashboard` for a new address")
	errShortTicket = errors.New("this address is cut short")
	errWrongTicket = errors.New("this address has been revoked, or is for another machine")
	errOldTicket   = errors.New("this address has expired")
)

func checkTicket(secret, shown string, now time.Time) error {
	until, signature, _ := strings.Cut(shown, "-")
	expiry, _ := strconv.ParseInt(until, 36, 64)
	switch {
	case len(signature) < len(keyOf(secret)):
		return errShortTicket
	case secret == "" || !hmac.Equal([]byte(shown), []byte(ticket(secret, expiry))):
		return errWrongTicket
	case now.Unix() > expiry:
		return errOldTicket
	}
	return nil
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// enter trades a ticket for the key.
func (s *Server) enter(w http.ResponseWriter, r *http.Request) {
	secret, _ := s.Secret()
	if err := checkTicket(secret, bearer(r), time.Now()); err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	reply(w, keyOf(secret))
}

func (s *Server) keyed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.opens(bearer(r)) {
			http.Error(w, errNoKey.Error(), http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// guard keeps other pages out, and this one to itself.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if err := checkSource(r); err != nil {
			http.Error(w, "tabwarden: "+err.Error(), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// checkSource takes any port, as a tunnel has its own.
func checkSource(r *http.Request) error {
	// A page that has rebound its name to loopback still sends that name.
	if name := (&url.URL{Host: r.Host}).Hostname(); name != "127.0.0.1" && name != "localhost" && name != "::1" {
		return errors.New("unexpected Host header: open the dashboard at 127.0.0.1 or localhost, through a tunnel if need be")
	}
	origin, named := r.Header["Origin"]
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	if named && origin[0] != "http://"+r.Host || site != "" && site != "same-origin" && !followsLink {
		return errors.New("other pages may not use the dashboard")
	}
	return nil
}
