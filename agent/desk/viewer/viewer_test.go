package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/chrome/cdp"
)

// notedPage notes its calls, each as its method and then its parameters.
type notedPage struct {
	ctx    context.Context
	listen func(cdp.Message)
	awake  bool
	refuse bool

	mu    sync.Mutex
	calls []string
}

func (p *notedPage) open(ctx context.Context, awake bool, listen func(cdp.Message)) (Page, error) {
	p.ctx, p.awake, p.listen = ctx, awake, listen
	return p, nil
}

func (p *notedPage) Context() context.Context { return p.ctx }

func (p *notedPage) Enter(context.Context, string) (Caller, error) { return p.Call, nil }

func (p *notedPage) Send(method string, params any) { _ = p.Call(method, params, nil) }

func (p *notedPage) Call(method string, params, result any) error {
	text, _ := json.Marshal(params)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, method+" "+string(text))
	switch {
	case p.refuse:
		return errors.New("cannot take " + string(text))
	case method == "Page.getLayoutMetrics":
		return json.Unmarshal([]byte(`{"cssVisualViewport": {"zoom": 2}}`), result)
	}
	return nil
}

func (p *notedPage) count(part string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(p.calls), func(call string) bool { return !strings.Contains(call, part) }))
}

func (p *notedPage) emit(method string, params cdp.Object) {
	raw, _ := json.Marshal(cdp.Object{"params": params})
	p.listen(cdp.Message{Method: method, Raw: raw})
	clear(raw) // The connection uses its buffer again.
	synctest.Wait()
}

func TestInputBecomesCalls(t *testing.T) {
	for _, c := range []struct {
		input Input
		part  string
		times int
	}{
		{Input{Kind: "down", X: 100, Y: 50}, `"type":"mousePressed","x":50,"y":25`, 1},
		{Input{Kind: "keydown", Key: "a"}, `"text":"a"`, 1},
		{Input{Kind: "keydown", Key: "Enter"}, `"text":"\r"`, 1},
		{Input{Kind: "keydown", Key: "a", Modifiers: meta}, `"text"`, 0},
		{Input{Kind: "keydown", Key: "a", Modifiers: meta}, `["selectAll"]`, 1},
		{Input{Kind: "keydown", Key: "w", KeyCode: 87, Modifiers: control}, "nativeVirtualKeyCode", 0},
		{Input{Kind: "text", Text: "123456"}, `"type":"keyDown"`, 6},
		{Input{Kind: "text", Text: "naïve"}, `"text":"ï"`, 1},
		{Input{Kind: "text", Text: "secret\n"}, `"type":"keyDown"`, 6},
	} {
		var page notedPage
		hands, _ := Reach(t.Context(), page.open)
		if err := hands.Do(c.input); err != nil || page.count(c.part) != c.times {
			t.Errorf("%+v: %v, and want %d of %s in %q", c.input, err, c.times, c.part, page.calls)
		}
	}
}

func TestNoErrorQuotesWhatWasTyped(t *testing.T) {
	hands, _ := Reach(t.Context(), (&notedPage{refuse: true}).open)
	for _, input := range []Input{{Kind: "keydown", Key: "#"}, {Kind: "text", Text: "#"}, {Kind: "text", Text: "ü#"}, {Kind: "unknown", Text: "#"}} {
		if err := hands.Do(input); err == nil || strings.Contains(err.Error(), "#") {
			t.Errorf("%+v: %v", input, err)
		}
	}
}

func TestASmallFilmTakesTurnsAndLetsItsTabRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			page  notedPage
			shown []string
		)
		turns := make(chan time.Time)
		go Film{Open: page.open, Size: 240, Turns: turns, Show: func(f Frame) { shown = append(shown, string(f.JPEG)) }}.Run(t.Context())
		synctest.Wait()
		for _, jpeg := range []string{"first", "too soon", "", "first", "second", ""} {
			if jpeg != "" {
				page.emit("Page.screencastFrame", cdp.Object{"data": []byte(jpeg)})
				continue
			}
			turns <- time.Now()
			synctest.Wait()
		}
		if got := fmt.Sprint(shown, page.awake, page.count("Page.stopScreencast")); got != "[first second] false 2" {
			t.Errorf("shown, awake and stops are %s", got)
		}

		nudgesIn := func(span time.Duration) int {
			before := page.count("Page.captureScreenshot")
			time.Sleep(span)
			synctest.Wait()
			return page.count("Page.captureScreenshot") - before
		}
		nudgesIn(time.Minute)
		resting := nudgesIn(10 * lastNudge)
		page.emit("Page.screencastVisibilityChanged", cdp.Object{"visible": true})
		if drawing := nudgesIn(10 * lastNudge); resting != 10 || drawing != 0 {
			t.Errorf("a resting tab was nudged %d times, and one that draws %d", resting, drawing)
		}
	})
}

func TestTextIsFittedToItsField(t *testing.T) {
	for _, c := range []struct {
		field      field
		text, want string
	}{
		{digitBox, "123 456\r\n", "123456"},
		{digitBox, "123-456", "123456"},
		{digitBox, "-5", "-5"},
		{codeField, " abcd-efgh 12\n", "abcd-efgh12"},
		{oneLine, " correct horse \n", " correct horse "},
		{oneLine, "two\r\nlines", "two lines"},
		{manyLines, "two\nlines\n", "two\nlines\n"},
		{noField, "a\tb\n", "a b"},
	} {
		if got := c.field.fit(c.text); got != c.want {
			t.Errorf("%q in %q is %q, want %q", c.text, c.field, got, c.want)
		}
	}
}
