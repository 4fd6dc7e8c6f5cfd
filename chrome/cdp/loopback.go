package cdp

import (
	"errors"
	"io"
	"net/http"
	"syscall"
	"time"
)

const (
	maxDials   = 6 // at once; Chrome's port has a backlog of 10, and macOS resets what overflows it
	dialTries  = 4
	firstRetry = 25 * time.Millisecond
)

// Loopback is an HTTP client for Chrome's port. It uses no proxy and follows no redirect.
var Loopback = &http.Client{
	Transport:     &gentle{next: &http.Transport{DisableKeepAlives: true}, turns: make(chan struct{}, maxDials)},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// gentle makes only a few connections at once, and tries again when one is reset.
type gentle struct {
	next  http.RoundTripper
	turns chan struct{}
}

func (g *gentle) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	select {
	case g.turns <- struct{}{}:
		defer func() { <-g.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for try := 1; ; try++ {
		response, err := g.next.RoundTrip(request)
		reset := errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, io.EOF)
		if !reset || try == dialTries || request.Method != http.MethodGet {
			return response, err
		}
		select {
		case <-time.After(firstRetry << (try - 1)):
		case <-ctx.Done():
			return nil, err
		}
	}
}
