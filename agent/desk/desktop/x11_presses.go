//go:build !darwin

package desktop

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// From the X Input Extension, version 2.
const (
	selectEvents   = 46
	queryVersion   = 47
	rawKeyPress    = 13
	rawButtonPress = 15
)

// The kinds of message that an X server sends.
const (
	xError       = 0
	xReply       = 1
	genericEvent = 35
)

// presses knows when a key or a button last went down. The server's idle time will not do, since
// each of Chrome's screenshots resets it. xgb cannot read the raw events that tell, so they come over
// a connection of their own.
type presses struct {
	socket     net.Conn
	key, click atomic.Pointer[time.Time]
	ended      atomic.Bool
}

func listenForPresses(conn *xgb.Conn, root xproto.Window) (*presses, error) {
	const name = "XInputExtension"
	input, err := xproto.QueryExtension(conn, uint16(len(name)), name).Reply()
	if err != nil || input == nil || !input.Present {
		return nil, cmp.Or(err, errors.New("it has no "+name))
	}
	socket, err := dialDisplay(conn.DisplayNumber)
	if err != nil {
		return nil, err
	}
	p := &presses{socket: socket}
	if err := p.subscribe(cookieOf(conn.DisplayNumber), input.MajorOpcode, root); err != nil {
		socket.Close()
		return nil, fmt.Errorf("asking for raw input: %w", err)
	}
	go func() {
		defer p.ended.Store(true)
		for {
			if _, err := p.read(); err != nil {
				return
			}
		}
	}()
	return p, nil
}

func dialDisplay(number int) (net.Conn, error) {
	host, _, _ := strings.Cut(os.Getenv("DISPLAY"), ":")
	if host == "" || host == "unix" {
		return net.Dial("unix", "/tmp/.X11-unix/X"+strconv.Itoa(number))
	}
	return net.Dial("tcp", net.JoinHostPort(host, strconv.Itoa(6000+number)))
}

const cookieKind = "MIT-MAGIC-COOKIE-1"

// cookieOf finds a display's password. A server that needs none ignores a wrong one.
func cookieOf(display int) (cookie [16]byte) {
	const anyHost = 0xffff
	host, _ := os.Hostname()
	rest, _ := os.ReadFile(cmp.Or(os.Getenv("XAUTHORITY"), filepath.Join(os.Getenv("HOME"), ".Xauthority")))
	number := func() int {
		var two [2]byte
		rest = rest[copy(two[:], rest):]
		return int(binary.BigEndian.Uint16(two[:]))
	}
	text := func() string {
		field := make([]byte, number())
		rest = rest[copy(field, rest):]
		return string(field)
	}
	for len(rest) > 0 {
		family, address, its, kind, data := number(), text(), text(), text(), text()
		if (family == anyHost || address == host) && (its == "" || its == strconv.Itoa(display)) && kind == cookieKind {
			copy(cookie[:], data)
			break
		}
	}
	return cookie
}

func (p *presses) subscribe(cookie [16]byte, opcode byte, root xproto.Window) error {
	const allMasterDevices = 1
	version := []any{opcode, byte(queryVersion), []uint16{2, 2, 2}}
	var out bytes.Buffer
	for _, message := range [][]any{
		{[]uint16{'l', 11, 0, uint16(len(cookieKind)), uint16(len(cookie)), 0}, []byte(cookieKind + "\x00\x00"), cookie},
		version,
		{opcode, byte(selectEvents), uint16(5), root, []uint16{1, 0, allMasterDevices, 1}, uint32(1<<rawKeyPress | 1<<rawButtonPress)},
		version, // Its reply says that the selection is in force.
	} {
		for _, field := range message {
			if err := binary.Write(&out, binary.LittleEndian, field); err != nil {
				return err
			}
		}
	}
	if _, err := out.WriteTo(p.socket); err != nil {
		return err
	}
	var greeting [8]byte
	if _, err := io.ReadFull(p.socket, greeting[:]); err != nil || greeting[0] != xReply {
		return cmp.Or(err, errors.New("the connection was refused"))
	}
	if _, err := io.CopyN(io.Discard, p.socket, 4*int64(xgb.Get16(greeting[6:]))); err != nil {
		return err
	}
	for replies := 0; replies < 2; {
		kind, err := p.read()
		if err != nil {
			return err
		}
		if kind == xReply {
			replies++
		}
	}
	return nil
}

// read takes one message from the server. Of a press it keeps the time alone.
func (p *presses) read() (kind byte, err error) {
	var head [32]byte
	if _, err := io.ReadFull(p.socket, head[:]); err != nil {
		return 0, err
	}
	switch kind = head[0]; {
	case kind == xError:
		return kind, fmt.Errorf("the X server answered with error %d", head[1])
	case kind != genericEvent && kind != xReply:
		return kind, nil
	case kind == genericEvent && xgb.Get16(head[8:]) == rawKeyPress:
		p.key.Store(new(time.Now()))
	case kind == genericEvent:
		p.click.Store(new(time.Now()))
	}
	_, err = io.CopyN(io.Discard, p.socket, 4*int64(xgb.Get32(head[4:])))
	return kind, err
}

func (p *presses) sinceKey() time.Duration   { return since(p.key.Load()) }
func (p *presses) sinceClick() time.Duration { return since(p.click.Load()) }
func (p *presses) connected() bool           { return !p.ended.Load() }

func since(press *time.Time) time.Duration {
	if press == nil {
		return longAgo
	}
	return time.Since(*press)
}
