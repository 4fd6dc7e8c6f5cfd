package handshake

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// ErrOtherUser is the refusal of a connection that another user of this machine has made.
var ErrOtherUser = errors.New("this port answers only the user who opened it")

// CheckUser returns nil if a request's connection is proven to be from this process's own user. An error
// other than ErrOtherUser means that the system would not say.
func CheckUser(r *http.Request) error {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil || local == nil {
		return errors.New("it is no TCP connection")
	}
	ours := netip.AddrPortFrom(local.AddrPort().Addr().Unmap(), local.AddrPort().Port())
	if runtime.GOOS == "darwin" {
		// lsof exits 1 for any process that it could not look at, so only its output counts.
		listed, _ := exec.CommandContext(r.Context(), "/usr/sbin/lsof", "-nPbw", "-Fn", "-a", "-u", strconv.Itoa(os.Geteuid()), "-iTCP:"+strconv.Itoa(int(peer.Port()))).Output()
		return inListing(string(listed), peer, ours)
	}
	for range 3 { // The tables are read piece by piece, and a row can slip between two.
		v4, _ := os.ReadFile("/proc/net/tcp")
		err = inTable(string(v4), peer, ours, os.Geteuid())
		if errors.Is(err, errUnlisted) {
			v6, _ := os.ReadFile("/proc/net/tcp6")
			err = inTable(string(v6), peer, ours, os.Geteuid())
		}
		if !errors.Is(err, errUnlisted) {
			break
		}
	}
	return err
}

var errUnlisted = errors.New("the system does not say which user has connected")

// inListing reads lsof's list of this user's sockets, which has both ends of a connection of theirs.
func inListing(listing string, peer, ours netip.AddrPort) error {
	switch names := strings.Fields(listing); {
	case slices.Contains(names, fmt.Sprintf("n%s->%s", peer, ours)):
		return nil
	case slices.Contains(names, fmt.Sprintf("n%s->%s", ours, peer)):
		return ErrOtherUser
	}
	return errUnlisted
}

// inTable finds the peer's end in Linux's table of sockets. One that has been closed has no inode, and reads as root's.
func inTable(table string, peer, ours netip.AddrPort, uid int) error {
	written := func(end netip.AddrPort) string {
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(end.Addr().AsSlice()), end.Port())
	}
	from, to := written(peer), written(ours)
	for row := range strings.Lines(table) {
		if !strings.Contains(row, from) {
			continue
		}
		const local, remote, user, inode = 1, 2, 7, 9
		switch cells := strings.Fields(row); {
		case len(cells) <= inode || !strings.HasSuffix(cells[local], from) || !strings.HasSuffix(cells[remote], to):
		case cells[user] == strconv.Itoa(uid) && cells[inode] != "0":
			return nil
		default:
			return ErrOtherUser
		}
	}
	return errUnlisted
}
