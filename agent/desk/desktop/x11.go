//go:build !darwin

package desktop

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/screensaver"
	"github.com/jezek/xgb/xproto"
)

// The library reports a display that needs no password on stderr. Real failures are returned.
func init() { xgb.Logger.SetOutput(io.Discard) }

// x11 talks to the window manager through the freedesktop.org hints.
type x11 struct {
	*presses
	conn         *xgb.Conn
	root         xproto.Window
	activeWindow xproto.Atom
	windowPID    xproto.Atom
}

func open() (system, error) {
	// Xwayland answers too, but knows only its own windows and the keys that they get.
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		return nil, fmt.Errorf("this is Wayland: %w", ErrUnsupported)
	}
	if os.Getenv("DISPLAY") == "" {
		return nil, fmt.Errorf("DISPLAY is not set: %w", ErrUnsupported)
	}
	conn, err := xgb.NewConn()
	if err != nil {
		return nil, fmt.Errorf("connecting to the X server: %w", err)
	}
	x := &x11{conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root}
	if err := x.prepare(); err != nil {
		x.close()
		return nil, fmt.Errorf("preparing the X server: %w", err)
	}
	return x, nil
}

func (x *x11) prepare() error {
	for name, atom := range map[string]*xproto.Atom{"_NET_ACTIVE_WINDOW": &x.activeWindow, "_NET_WM_PID": &x.windowPID} {
		reply, err := xproto.InternAtom(x.conn, false, uint16(len(name)), name).Reply()
		if err != nil {
			return err
		}
		*atom = reply.Atom
	}
	var err error
	x.presses, err = listenForPresses(x.conn, x.root)
	if err != nil {
		return err
	}
	return screensaver.Init(x.conn)
}

// number reads a property that is one number. A missing one is 0.
func (x *x11) number(window xproto.Window, property xproto.Atom) (uint32, error) {
	reply, err := xproto.GetProperty(x.conn, false, window, property, xproto.GetPropertyTypeAny, 0, 1).Reply()
	if err != nil || reply == nil || len(reply.Value) < 4 {
		return 0, err
	}
	return xgb.Get32(reply.Value), nil
}

func (x *x11) focus() (Focus, error) {
	window, err := x.number(x.root, x.activeWindow)
	if err != nil || window == 0 {
		return Focus{}, err
	}
	pid, err := x.number(xproto.Window(window), x.windowPID)
	return Focus{PID: int(pid), Window: window}, err
}

func (x *x11) give(to Focus) error {
	const fromPager = 2 // Window managers obey a pager, and may ignore an app.
	request := xproto.ClientMessageEvent{
		Format: 32,
		Window: xproto.Window(to.Window),
		Type:   x.activeWindow,
		Data:   xproto.ClientMessageDataUnionData32New([]uint32{fromPager, xproto.TimeCurrentTime, 0, 0, 0}),
	}
	const toManager = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify
	return xproto.SendEventChecked(x.conn, false, x.root, toManager, string(request.Bytes())).Check()
}

func (x *x11) idle() (time.Duration, error) {
	info, err := screensaver.QueryInfo(x.conn, xproto.Drawable(x.root)).Reply()
	if err != nil || info == nil {
		return 0, fmt.Errorf("asking the X server for the idle time: %w", cmp.Or(err, io.EOF))
	}
	return time.Duration(info.MsSinceUserInput) * time.Millisecond, nil
}

func (x *x11) steering() bool {
	const buttonAltOrSuper = xproto.KeyButMaskButton1 | xproto.KeyButMaskButton2 | xproto.KeyButMaskButton3 | xproto.KeyButMaskMod1 | xproto.KeyButMaskMod4
	pointer, err := xproto.QueryPointer(x.conn, x.root).Reply()
	return err == nil && pointer != nil && pointer.Mask&buttonAltOrSuper != 0
}

func (x *x11) close() {
	x.conn.Close()
	if x.presses != nil {
		x.socket.Close()
	}
}
