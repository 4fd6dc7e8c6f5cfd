package handshake

import (
	"errors"
	"net/netip"
	"testing"
)

func TestWhoseAConnectionIs(t *testing.T) {
	peer, ours := netip.MustParseAddrPort("127.0.0.1:50000"), netip.MustParseAddrPort("127.0.0.1:9000")
	const ourEnd = "0: 0100007F:2328 0100007F:C350 01 0:0 00:0 0 501 0 71 1\n"
	for table, want := range map[string]error{
		ourEnd + "1: 0100007F:C350 0100007F:2328 01 0:0 00:0 0 501 0 72 1":                                        nil,
		"1: 0000000000000000FFFF00000100007F:C350 0000000000000000FFFF00000100007F:2328 01 0:0 00:0 0 501 0 72 1": nil,
		ourEnd + "1: 0100007F:C350 0100007F:2328 01 0:0 00:0 0 502 0 72 1":                                        ErrOtherUser,
		ourEnd + "1: 0100007F:C350 0100007F:2328 05 0:0 00:0 0 501 0 0 1":                                         ErrOtherUser,
		ourEnd + "1: 0100007F:C350 0100007F:0050 01 0:0 00:0 0 501 0 72 1":                                        errUnlisted,
	} {
		if got := inTable(table, peer, ours, 501); !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", table, got, want)
		}
	}
	for listing, want := range map[string]error{
		"p7\nf5\nn127.0.0.1:9000->127.0.0.1:50000\np8\nf3\nn127.0.0.1:50000->127.0.0.1:9000\n": nil,
		"p7\nf5\nn127.0.0.1:9000->127.0.0.1:50000\n":                                           ErrOtherUser,
		"": errUnlisted,
	} {
		if got := inListing(listing, peer, ours); !errors.Is(got, want) {
			t.Errorf("%q: got %v, want %v", listing, got, want)
		}
	}
}
