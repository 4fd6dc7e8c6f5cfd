package viewer

import (
	"bytes"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	maxSize    = 2560
	reopenRest = time.Second
	// settleAfter is the stillness after which a live film asks for one more frame, as Chrome drops
	// frames when it is busy, and may have dropped the last.
	settleAfter = 300 * time.Millisecond
	// A resting tab is made to draw this often at first, and less often while nothing changes.
	firstNudge = 2 * time.Second
	lastNudge  = 16 * time.Second
)

// Frame is one picture of a tab.
type Frame struct {
	// The page's size, which the picture may have been scaled down from.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	JPEG   []byte  `json:"-"`
}

// Film says how to picture a tab.
type Film struct {
	Open Opener
	Size int // the most pixels along a picture's longer side
	// Turns paces a film that is one of many. Such a film lets its tab rest, and its page is never told
	// that it is seen. With none, the tab is kept awake and each of its frames is shown.
	Turns <-chan time.Time
	Show  func(Frame)
}

// Run shows a frame whenever the tab looks different, until ctx ends.
func (f Film) Run(ctx context.Context) {
	for {
		r := &reel{Film: f, frames: make(chan castFrame, 8)}
		if err := r.run(ctx); err != nil {
			slog.Debug("cannot film a tab", "error", err) // Mostly, it has just closed.
		}
		select {
		case <-time.After(reopenRest):
		case <-ctx.Done():
			return
		}
	}
}

// castFrame is a frame as Chrome sends it.
type castFrame struct {
	Data      []byte
	SessionID int
	Metadata  struct{ DeviceWidth, DeviceHeight float64 }
}

// reel is the part of a film that one visit to the tab gives.
type reel struct {
	Film
	page    Page
	frames  chan castFrame // Chrome sends only a few before it has them acknowledged.
	drawing atomic.Bool
	last    []byte
}

func (r *reel) listen(event cdp.Message) {
	switch event.Method {
	case "Page.screencastVisibilityChanged":
		r.drawing.Store(cdp.Params[struct{ Visible bool }](event).Visible)
	case "Page.screencastFrame":
		select {
		case r.frames <- cdp.Params[castFrame](event):
		default:
		}
	}
}

func (r *reel) run(ctx context.Context) (err error) {
	if r.page, err = r.Open(ctx, r.Turns == nil, r.listen); err != nil {
		return err
	}
	r.start()
	var settled, nudge <-chan time.Time
	nudged, pause := r.nudge(), firstNudge
	for {
		select {
		case frame := <-r.frames:
			if !r.take(frame) {
				continue
			}
			if pause = firstNudge; r.Turns == nil {
				settled = time.After(settleAfter)
			} else if nudged == nil { // A nudge brings an old frame and then a new one.
				r.awaitTurn()
			}
		case <-settled:
			r.stop()
			r.start()
		case <-nudged:
			nudged, nudge, pause = nil, time.After(pause), min(2*pause, lastNudge)
		case <-nudge:
			if r.drawing.Load() {
				nudge = time.After(firstNudge)
			} else {
				nudged = r.nudge()
			}
		case <-r.page.Context().Done():
			return nil
		}
	}
}

// start also brings a frame at once, if the tab is drawing.
func (r *reel) start() {
	size := min(max(r.Size, 16), maxSize)
	r.page.Send("Page.startScreencast", cdp.Object{"format": "jpeg", "quality": 75, "maxWidth": size, "maxHeight": size})
}

func (r *reel) stop() { r.page.Send("Page.stopScreencast", nil) }

// take shows a frame if it is news, and says whether it was.
func (r *reel) take(frame castFrame) bool {
	r.page.Send("Page.screencastFrameAck", cdp.Object{"sessionId": frame.SessionID})
	if bytes.Equal(frame.Data, r.last) {
		return false
	}
	r.last = frame.Data
	r.Show(Frame{frame.Metadata.DeviceWidth, frame.Metadata.DeviceHeight, frame.Data})
	return true
}

// awaitTurn stops the screencast meanwhile, or Chrome would copy and scale each frame only to drop it.
func (r *reel) awaitTurn() {
	r.stop()
	select {
	case <-r.Turns:
	case <-r.page.Context().Done():
	}
	for len(r.frames) > 0 {
		<-r.frames
	}
	r.start()
}

// nudge makes a resting tab draw, and closes the channel once it has. A screenshot does that, and
// leaves the page hidden as far as it can tell. The screencast then has the frame at the right size.
func (r *reel) nudge() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = r.page.Call("Page.captureScreenshot", cdp.Object{"format": "jpeg", "quality": 0}, nil) // The next one tries again.
	}()
	return done
}
