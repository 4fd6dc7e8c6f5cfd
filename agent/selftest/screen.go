package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"tabwarden/agent/desk/desktop"
	"tabwarden/launchd"
)

// screen is the person's desktop, if there is one that can be asked about its keyboard.
type screen struct {
	desk    *desktop.Desktop
	noDesk  error         // why there is none
	first   desktop.Focus // what had the keyboard before Chrome started: usually the terminal
	standIn *xgb.Conn     // holds a window, on a desktop that has no other
}

func openScreen() (s screen) {
	s.desk, s.noDesk = desktop.Open()
	if s.noDesk == nil {
		s.first, s.noDesk = s.desk.Focus()
	}
	return s
}

func (s *screen) closeScreen() {
	if s.standIn != nil {
		s.standIn.Close()
	}
	if s.desk != nil {
		s.desk.Close()
	}
}

func (s *screen) keyboardPID() (int, error) {
	focus, err := s.desk.Focus()
	return focus.PID, err
}

func (s *sandbox) leaveChrome(ctx context.Context) (err error) {
	if !launchd.HasDesktop(ctx) {
		return notTried("Chrome is headless, and has no window to bring forward")
	} else if s.noDesk != nil {
		return notTried(s.noDesk.Error())
	}
	other := s.first
	if other == (desktop.Focus{}) && !onMac {
		if other, err = s.openWindow(); err != nil {
			return notTried(fmt.Sprintf("there is no other app, and a window to stand in for one would not open: %v", err))
		}
	}
	chrome := s.chromePID()
	brief, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// Chrome may still be about to come forward for the person's new tab, so the other app must keep it a while.
	steady := 0
	err = eventually(brief, func() error {
		now, err := s.desk.Focus()
		steady++
		if err != nil || now == (desktop.Focus{}) || now.PID == chrome {
			steady, err = 0, errors.Join(err, s.desk.Give(other))
		}
		if steady < 5 {
			return errors.Join(errors.New("no other app could be brought to the front"), err)
		}
		return nil
	})
	if err != nil {
		return notTried(err.Error())
	}
	return nil
}

func (s *screen) openWindow() (focus desktop.Focus, err error) {
	if s.standIn, err = xgb.NewConn(); err != nil {
		return focus, err
	}
	x := s.standIn
	window, err := xproto.NewWindowId(x)
	if err != nil {
		return focus, err
	}
	root := xproto.Setup(x).DefaultScreen(x)
	xproto.CreateWindow(x, root.RootDepth, window, root.Root, 0, 0, 200, 100, 0,
		xproto.WindowClassInputOutput, root.RootVisual, xproto.CwBackPixel, []uint32{root.WhitePixel})
	return desktop.Focus{PID: os.Getpid(), Window: uint32(window)}, xproto.MapWindowChecked(x, window).Check()
}
