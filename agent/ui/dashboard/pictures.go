package dashboard

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"tabwarden/agent/desk/viewer"
	"tabwarden/agent/model"
	"tabwarden/agent/model/latest"
)

const (
	maxFilms = 64 // tabs that one page has on screen
	// maxUndrawn is how many pictures may be on their way. The rest wait here, where a newer one
	// replaces each, so a slow tunnel shows fewer pictures rather than older ones.
	maxUndrawn = 4
	// turnEvery is shared by all the small pictures, so that many busy tabs cost no more than one.
	turnEvery = 200 * time.Millisecond
)

// view is what a page has on screen.
type view struct {
	Small map[string]int // by target, the pixels that each picture's longer side needs
	Large map[string]int // likewise, for the tab that is open by itself
}

// pictures is what a page wants to see, and what is waiting to be sent to it.
type pictures struct {
	wanted latest.Value[view]

	mu      sync.Mutex
	waiting []picture // the latest of each tab, in the order of their turns
	undrawn int
	stirred latest.Value[struct{}]
}

// picture goes to the page as a line of JSON, and then the JPEG.
type picture struct {
	Target string `json:"target"`
	viewer.Frame
}

func (p *pictures) edit(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	p.stirred.Set(struct{}{})
}

func (p *pictures) add(next picture) {
	p.edit(func() {
		if at := slices.IndexFunc(p.waiting, func(old picture) bool { return old.Target == next.Target }); at >= 0 {
			p.waiting[at] = next
		} else {
			p.waiting = append(p.waiting, next)
		}
	})
}

func (p *pictures) drawn() { p.edit(func() { p.undrawn = max(0, p.undrawn-1) }) }

// next takes the picture whose turn it is, and drops those of tabs that are no longer a session's.
func (p *pictures) next(tabs map[string]model.Tab) (next picture, due bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(p.waiting, func(old picture) bool { return tabs[old.Target].Target == "" })
	if due = len(p.waiting) > 0 && p.undrawn < maxUndrawn; due {
		next = p.waiting[0]
		p.waiting = slices.Delete(p.waiting, 0, 1)
		p.undrawn++
	}
	return next, due
}

func (c *connection) sendPictures(ctx context.Context) {
	for range c.pictures.stirred.Follow(ctx) {
		for next, due := c.pictures.next(c.tabs.Get()); due; next, due = c.pictures.next(c.tabs.Get()) {
			header, _ := json.Marshal(next)
			c.write(ctx, websocket.MessageBinary, slices.Concat(header, []byte("\n"), next.JPEG))
		}
	}
}

// shot is one tab, filmed at one size.
type shot struct {
	target, session string
	size            int
	large           bool
}

// film keeps a film running of each tab that the page has on screen, and of no other.
func (c *connection) film(ctx context.Context) {
	running, turns := map[shot]context.CancelFunc{}, time.Tick(turnEvery)
	for {
		wanted, rewanted := c.pictures.wanted.Watch()
		tabs, changed := c.tabs.Watch()
		shots := shotsOf(wanted, tabs)
		for old, stop := range running {
			if !slices.Contains(shots, old) {
				stop()
				delete(running, old)
			}
		}
		for _, s := range shots {
			if running[s] == nil {
				var filming context.Context
				filming, running[s] = context.WithCancel(ctx)
				film := viewer.Film{Open: c.Agent.Opener(tabs[s.target]), Size: s.size, Show: func(frame viewer.Frame) { c.pictures.add(picture{s.target, frame}) }}
				if !s.large {
					film.Turns = turns
				}
				c.tasks.Go(func() { film.Run(filming) })
			}
		}
		select {
		case <-rewanted:
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// shotsOf loads no unloaded tab for a small picture.
func shotsOf(wanted view, tabs map[string]model.Tab) (shots []shot) {
	add := func(sizes map[string]int, large bool) {
		for _, target := range slices.Sorted(maps.Keys(sizes)) {
			if tab, owned := tabs[target]; owned && (large || !tab.Unloaded) {
				shots = append(shots, shot{target, tab.Session(), sizes[target], large})
			}
		}
	}
	add(wanted.Large, true)
	add(wanted.Small, false)
	return shots[:min(len(shots), maxFilms)]
}
