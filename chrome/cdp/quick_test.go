package cdp

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"syscall"
	"testing"

	"golang.org/x/net/nettest"
)

func quickPair() (dialled, accepted net.Conn, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, nil, err
	}
	defer listener.Close()
	if dialled, err = dialQuick(context.Background(), "tcp", listener.Addr().String()); err == nil {
		accepted, err = QuickListener(listener).Accept()
	}
	return dialled, accepted, func() { _, _ = dialled.Close(), accepted.Close() }, err
}

func mustQuickPair(t *testing.T) (dialled, accepted net.Conn) {
	t.Helper()
	dialled, accepted, stop, err := quickPair()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return dialled, accepted
}

func TestQuickSocketIsAnOrdinaryConn(t *testing.T) { nettest.TestConn(t, quickPair) }

func TestOneLargeWriteArrivesWhole(t *testing.T) {
	dialled, accepted := mustQuickPair(t)
	sent := make([]byte, 16<<20+1)
	_, _ = rand.Read(sent)
	go func() {
		defer dialled.Close()
		if n, err := dialled.Write(sent); n != len(sent) || err != nil {
			t.Errorf("wrote %d of %d bytes: %v", n, len(sent), err)
		}
	}()
	if got, err := io.ReadAll(accepted); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("read %d bytes, which are not the %d sent: %v", len(got), len(sent), err)
	}
}

func TestResetIsAnErrorBothWays(t *testing.T) {
	dialled, accepted := mustQuickPair(t)
	if err := errors.Join(dialled.(interface{ SetLinger(int) error }).SetLinger(0), dialled.Close()); err != nil {
		t.Fatal(err)
	}
	if n, err := accepted.Read(make([]byte, 1)); n != 0 || !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("read %d bytes: %v", n, err)
	}
	if n, err := accepted.Write([]byte("x")); n != 0 || !errors.Is(err, syscall.EPIPE) {
		t.Errorf("wrote %d bytes: %v", n, err)
	}
}
