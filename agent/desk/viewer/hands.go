package viewer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"tabwarden/agent/model/latest"
	"tabwarden/chrome/cdp"
)

// The protocol's modifier bits.
const (
	control = 2
	meta    = 4
	shift   = 8
)

// Input is one thing that the person does. It may be a password, so it is never logged or put in an error.
type Input struct {
	Kind      string  `json:"kind"` // move, down, up, wheel, keydown, keyup, text, choose, dismiss or reload
	X         float64 `json:"x"`    // in the units of a Frame's Width and Height
	Y         float64 `json:"y"`
	Clicks    int     `json:"clicks"`
	DeltaX    float64 `json:"delta_x"`
	DeltaY    float64 `json:"delta_y"`
	Key       string  `json:"key"` // as a KeyboardEvent has it, like the next two
	Code      string  `json:"code"`
	KeyCode   int     `json:"key_code"`
	Modifiers int     `json:"modifiers"`
	Text      string  `json:"text"`  // of choose: the option's label, as it was shown
	Index     int     `json:"index"` // of choose
}

// Dialog is a page's alert, confirm, prompt or "Leave site?". No picture shows it.
type Dialog struct {
	Type          string `json:"type"`
	Message       string `json:"message"`
	DefaultPrompt string `json:"defaultPrompt"`
}

// Guarded is a Page beside the person's own tabs, where input must leave their desk alone.
type Guarded interface {
	BeforePress(x, y float64)
	// BeforeRelease returns the modifiers that make the click's popups open behind.
	BeforeRelease() (modifiers int, err error)
	BeforeKey(name string, code, modifiers int) error
}

// Hands work in a tab for the person. Do is for one goroutine at a time.
type Hands struct {
	// Dialog is the one that is open, or nil.
	Dialog latest.Value[*Dialog]

	// Choices are the options of the <select> that is open, or nil.
	Choices latest.Value[[]Choice]

	page    Page
	typed   time.Time // when the last input was, if that was a character
	list    *element  // the <select> that is open
	aimed   *element  // the <select> that a button is down on
	zoom    float64
	pressed *Input // the press of a button that is still down
}

// Reach lays hands on a tab until ctx ends.
func Reach(ctx context.Context, open Opener) (h *Hands, err error) {
	h = &Hands{zoom: 1}
	h.page, err = open(ctx, true, func(event cdp.Message) {
		switch event.Method {
		case "Page.javascriptDialogOpening":
			h.Dialog.Set(new(cdp.Params[Dialog](event)))
		case "Page.javascriptDialogClosed":
			h.Dialog.Set(nil)
		case "Page.frameNavigated":
			if cdp.Params[struct{ Frame struct{ ParentID string } }](event).Frame.ParentID == "" {
				h.Choices.Set(nil)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	h.page.Send("Page.enable", nil)
	return h, nil
}

// Context ends when the tab is out of reach.
func (h *Hands) Context() context.Context { return h.page.Context() }

// Answer closes the open dialog. It may be called while Do waits for the click that opened it.
func (h *Hands) Answer(yes bool, text string) {
	h.page.Send("Page.handleJavaScriptDialog", cdp.Object{"accept": yes, "promptText": text})
}

// Do returns once the page has had the input.
func (h *Hands) Do(in Input) error {
	if err := h.Context().Err(); err != nil {
		return err
	}
	switch in.Kind {
	case "move", "down", "up", "wheel":
		return h.point(in)
	case "keydown":
		return h.keyDown(in)
	case "keyup":
		return h.press(in)
	case "choose":
		return h.choose(in.Index, in.Text)
	case "dismiss":
		h.closeList()
		return nil
	case "text":
		return h.write(in.Text)
	case "reload":
		return h.page.Call("Page.reload", nil, nil)
	}
	return fmt.Errorf("there is no input of the kind %.20q: reload the dashboard", in.Kind)
}

func (h *Hands) point(in Input) (err error) {
	if in.Kind == "down" || in.Kind == "wheel" {
		h.measureZoom()
	}
	x, y := in.X/h.zoom, in.Y/h.zoom
	event := cdp.Object{"x": x, "y": y, "modifiers": in.Modifiers}
	guard, guarded := h.page.(Guarded)
	switch in.Kind {
	case "wheel":
		event["type"], event["deltaX"], event["deltaY"] = "mouseWheel", in.DeltaX, in.DeltaY
	case "move":
		if event["type"] = "mouseMoved"; h.pressed != nil {
			event["button"], event["buttons"] = "left", 1
		}
	case "down":
		event["type"], event["button"], event["buttons"], event["clickCount"] = "mousePressed", "left", 1, max(1, in.Clicks)
		h.pressed = &in
		h.aim(x, y)
		if guarded {
			guard.BeforePress(x, y)
		}
	case "up":
		event["type"], event["button"], event["clickCount"] = "mouseReleased", "left", max(1, in.Clicks)
		clicked := h.pressed != nil && h.pressed.X == in.X && h.pressed.Y == in.Y
		if h.pressed = nil; guarded && clicked && in.Modifiers == 0 {
			if event["modifiers"], err = guard.BeforeRelease(); err != nil {
				return err
			}
		}
	}
	if in.Kind == "move" || in.Kind == "wheel" { // Each answer takes a frame, and these come faster.
		h.page.Send("Input.dispatchMouseEvent", event)
		return nil
	}
	if in.Kind == "up" {
		defer h.openAimed()
	}
	return h.page.Call("Input.dispatchMouseEvent", event, nil)
}

// measureZoom is needed as Chrome gives a picture's size before the page's zoom, and takes input after it.
func (h *Hands) measureZoom() {
	var metrics struct{ CSSVisualViewport struct{ Zoom float64 } }
	if h.page.Call("Page.getLayoutMetrics", nil, &metrics) == nil && metrics.CSSVisualViewport.Zoom > 0 {
		h.zoom = metrics.CSSVisualViewport.Zoom
	}
}

func (h *Hands) keyDown(in Input) error {
	if h.steerList(in) {
		return nil
	}
	h.typed = time.Time{}
	if in.Key != "Enter" && textOf(in) != "" {
		h.typed = time.Now()
	}
	defer h.refreshList()
	return h.press(in)
}

func (h *Hands) press(in Input) error {
	event := cdp.Object{"type": "keyUp", "key": in.Key, "code": in.Code, "windowsVirtualKeyCode": in.KeyCode, "modifiers": in.Modifiers}
	if in.Kind == "keydown" {
		if guard, guarded := h.page.(Guarded); guarded {
			if err := guard.BeforeKey(in.Key, in.KeyCode, in.Modifiers); err != nil {
				return err
			}
		}
		event["type"] = "rawKeyDown"
		if text := textOf(in); text != "" {
			event["type"], event["text"] = "keyDown", text
		} else if command := commandOf(in); command != "" {
			event["commands"] = []string{command}
		}
	}
	if h.page.Call("Input.dispatchKeyEvent", event, nil) != nil {
		return errors.New("the page did not take a key") // Chrome's error might quote it.
	}
	return nil
}

func textOf(key Input) string {
	switch {
	case key.Modifiers&(control|meta) != 0:
		return ""
	case key.Key == "Enter":
		return "\r"
	case utf8.RuneCountInString(key.Key) == 1:
		return key.Key
	}
	return ""
}

// commandOf makes Ctrl and Cmd edit alike, whichever system is at either end.
func commandOf(key Input) string {
	switch letter := strings.ToLower(key.Key); {
	case key.Modifiers&(control|meta) == 0:
	case letter == "a":
		return "selectAll"
	case letter == "z" && key.Modifiers&shift != 0:
		return "redo"
	case letter == "z":
		return "undo"
	}
	return ""
}
