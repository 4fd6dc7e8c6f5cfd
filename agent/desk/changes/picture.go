package changes

import (
	"context"
	"sync"
	"time"

	"tabwarden/chrome/cdp"
)

const (
	pictureSize    = 640 // pixels along the longer side
	pictureTimeout = 2 * time.Second
	// afterClick is two frames, in which a click ends. A picture taken sooner competes with it.
	afterClick = 35 * time.Millisecond
)

// shot is a picture of a tab, which may be on its way. It is the first frame of a screencast: a screenshot
// would wait for the page to draw, and a small one would resize the page.
type shot struct {
	began  time.Time
	taken  chan struct{}
	jpeg   []byte // nil if none came
	finish func(jpeg []byte)
	id     func() int64 // has it kept, once it is taken
}

// shoot returns nil if pictures are off. The caller has the tracker's lock.
func (p *Page) shoot(delay time.Duration) *shot {
	host := p.tracker.host
	if host.Pictures == nil || !host.Pictures() {
		return nil
	}
	if p.shot != nil && !p.shot.over() {
		return p.shot
	}
	s := &shot{began: time.Now(), taken: make(chan struct{})}
	start := time.AfterFunc(delay, func() {
		p.send("Page.startScreencast", cdp.Object{"format": "jpeg", "quality": 60, "maxWidth": pictureSize, "maxHeight": pictureSize})
	})
	var once sync.Once
	s.finish = func(jpeg []byte) {
		once.Do(func() {
			start.Stop() // A last frame of the screencast before may have come first.
			p.send("Page.stopScreencast", nil)
			s.jpeg = jpeg
			close(s.taken)
		})
	}
	s.id = sync.OnceValue(func() int64 { return host.Keep(s.jpeg) })
	p.shot = s
	time.AfterFunc(pictureTimeout, func() { s.finish(nil) })
	return s
}

func (s *shot) over() bool {
	select {
	case <-s.taken:
		return true
	default:
		return false
	}
}

// await returns the JPEG, or nil. So does a nil shot.
func (s *shot) await(ctx context.Context) []byte {
	if s == nil {
		return nil
	}
	select {
	case <-s.taken:
		return s.jpeg
	case <-ctx.Done():
		return nil
	}
}
