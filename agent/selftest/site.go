package selftest

import (
	"fmt"
	"html"
	"net"
	"net/http"
	"strings"
	"time"
)

// The ids of the elements that every page has.
const (
	plainButton = "plain"
	popupLink   = "link"
	popupButton = "script"
)

const (
	pagePath   = "/selftest/"
	pageFormat = `<!doctype html><title>%[1]s</title>
<script>var clicks = 0; addEventListener('click', () => clicks++, true)</script>
<h1>tabwarden selftest</h1>
<p>This Chrome is a throwaway. It closes by itself: please leave it alone.
<p><button id=plain>Click</button>
<p><a id=link target=_blank href="%[1]s-link">A link</a>
<p><button id=script onclick="window.open(location.href + '-script')">A script</button>`
)

// popupName is the page that an element of another page opens.
func popupName(opener, element string) string { return opener + "-" + element }

// pageName is the name of the page at an address, or the address if that is not the site's.
func pageName(address string) string {
	if _, name, found := strings.Cut(address, pagePath); found {
		return name
	}
	return address
}

// site serves a page of any name on a loopback port.
type site struct {
	*http.Server
	root string
}

func startSite() (*site, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: checkLimit, IdleTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, pageFormat, html.EscapeString(pageName(r.URL.Path)))
	})}
	go server.Serve(listener) //nolint:errcheck // It ends only by Close.
	return &site{server, "http://" + listener.Addr().String() + pagePath}, nil
}
