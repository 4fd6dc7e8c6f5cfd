package selftest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabwarden/chrome/cdp"
)

// devtools is a browser that acts as Playwright and Puppeteer do, one call at a time. It is no
// cdp.Conn, since the gateway keeps that one's ids for itself.
type devtools struct {
	socket   *websocket.Conn
	site     *site
	calls    int
	replies  chan reply        // closed when the connection, or the context of dial, ends
	attached map[string]string // the session of each page
}

func dial(ctx context.Context, address string, site *site) (browser, error) {
	socket, _, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: cdp.Loopback}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1)
	d := &devtools{socket: socket, site: site, replies: make(chan reply, 1), attached: map[string]string{}}
	go d.read(ctx)
	return d, nil
}

type reply struct {
	ID     int
	Result json.RawMessage
	Error  *cdp.Error
}

// read runs between calls too, since the gateway drops a client that does not answer its pings.
func (d *devtools) read(ctx context.Context) {
	defer close(d.replies)
	defer d.socket.CloseNow() //nolint:errcheck // There is nothing left to lose.
	for {
		var r reply
		if wsjson.Read(ctx, d.socket, &r) != nil {
			return
		} else if r.ID != 0 {
			d.replies <- r
		}
	}
}

func (d *devtools) call(ctx context.Context, session, method string, params cdp.Object, result any) error {
	d.calls++
	request := cdp.Object{"id": d.calls, "method": method, "params": params}
	if session != "" {
		request["sessionId"] = session
	}
	if err := wsjson.Write(ctx, d.socket, request); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	r, answered := <-d.replies
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s got no answer in time", method)
	case !answered:
		return fmt.Errorf("%s: %w", method, cdp.ErrClosed)
	case r.Error != nil:
		return fmt.Errorf("%s: %w", method, r.Error)
	case result == nil:
		return nil
	}
	return json.Unmarshal(r.Result, result)
}

func (d *devtools) attach(ctx context.Context, page string) (string, error) {
	if d.attached[page] == "" {
		var attached struct{ SessionID string }
		if err := d.call(ctx, "", "Target.attachToTarget", cdp.Object{"targetId": page, "flatten": true}, &attached); err != nil {
			return "", err
		}
		d.attached[page] = attached.SessionID
	}
	return d.attached[page], nil
}

func (d *devtools) evaluate(ctx context.Context, session, expression string, value any) error {
	var outcome struct {
		Result struct {
			Value       json.RawMessage
			Description string
		}
		ExceptionDetails *struct{}
	}
	if err := d.call(ctx, session, "Runtime.evaluate", cdp.Object{"expression": expression, "awaitPromise": true, "returnByValue": true}, &outcome); err != nil {
		return err
	} else if outcome.ExceptionDetails != nil {
		return errors.New(outcome.Result.Description)
	}
	return json.Unmarshal(outcome.Result.Value, value)
}

func (d *devtools) open(ctx context.Context, name string) (string, error) {
	var created struct{ TargetID string }
	if err := d.call(ctx, "", "Target.createTarget", cdp.Object{"url": d.site.root + name}, &created); err != nil {
		return "", err
	}
	session, err := d.attach(ctx, created.TargetID)
	if err != nil {
		return "", err
	}
	return created.TargetID, eventually(ctx, func() error {
		var loaded bool
		err := d.evaluate(ctx, session, `'clicks' in window && document.readyState === 'complete'`, &loaded)
		if err == nil && !loaded {
			return errors.New("the page does not load")
		}
		return err
	})
}

func (d *devtools) pages(ctx context.Context) (map[string]string, error) {
	var listed struct{ TargetInfos []cdp.Target }
	err := d.call(ctx, "", "Target.getTargets", cdp.Object{}, &listed)
	names := map[string]string{}
	for _, target := range listed.TargetInfos {
		if target.Type == "page" {
			names[target.ID] = pageName(target.URL)
		}
	}
	return names, err
}

// Clients wait two frames to see that an element has stopped moving.
const findCentre = `(async () => {
	await new Promise(requestAnimationFrame);
	await new Promise(requestAnimationFrame);
	const box = document.getElementById(%q).getBoundingClientRect();
	return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
})()`

func (d *devtools) click(ctx context.Context, page, element string) (clicks int, err error) {
	session, err := d.attach(ctx, page)
	if err != nil {
		return 0, err
	}
	var at struct{ X, Y float64 }
	if err := d.evaluate(ctx, session, fmt.Sprintf(findCentre, element), &at); err != nil {
		return 0, err
	}
	for _, event := range []cdp.Object{
		{"type": "mouseMoved"},
		{"type": "mousePressed", "button": "left", "clickCount": 1},
		{"type": "mouseReleased", "button": "left", "clickCount": 1},
	} {
		event["x"], event["y"] = at.X, at.Y
		if err := d.call(ctx, session, "Input.dispatchMouseEvent", event, nil); err != nil {
			return 0, err
		}
	}
	err = d.evaluate(ctx, session, "clicks", &clicks)
	return clicks, err
}

func (d *devtools) close(ctx context.Context, page string) error {
	return d.call(ctx, "", "Target.closeTarget", cdp.Object{"targetId": page}, nil)
}
