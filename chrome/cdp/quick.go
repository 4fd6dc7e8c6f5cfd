package cdp

import (
	"context"
	"net"
)

// QuickListener tunes the connections of a listener for relaying small messages.
func QuickListener(listener net.Listener) net.Listener { return quickListener{listener} }

type quickListener struct{ net.Listener }

func (l quickListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return quick(conn), err
}

func dialQuick(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return quick(conn), err
}
