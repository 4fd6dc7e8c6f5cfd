package selftest

import (
	"context"
	"errors"
	"fmt"

	"tabwarden/chrome/cdp"
)

// devtools is a browser that acts as Playwright and Puppeteer do, one call at a time.
type devtools struct {
	*cdp.Conn
	site     *site
	attached map[string]string // the session of each page
}

// dial connects until ctx ends.
func dial(ctx context.Context, endpoint string, site *site) (*devtools, error) {
	conn, err := cdp.Dial(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)
	return &devtools{Conn: conn, site: site, attached: map[string]string{}}, nil
}

func (d *devtools) attach(ctx context.Context, page string) (string, error) {
	if d.attached[page] == "" {
		session, err := d.Attach(ctx, page)
		if err != nil {
			return "", err
		}
		d.attached[page] = session
	}
	return d.attached[page], nil
}

func (d *devtools) open(ctx context.Context, name string) (string, error) {
	var created struct{ TargetID string }
	if err := d.Call(ctx, "", "Target.createTarget", cdp.Object{"url": d.site.root + name}, &created); err != nil {
		return "", err
	}
	session, err := d.attach(ctx, created.TargetID)
	if err != nil {
		return "", err
	}
	return created.TargetID, eventually(ctx, func() error {
		var loaded bool
		err := d.Evaluate(ctx, session, `'clicks' in window && document.readyState === 'complete'`, &loaded)
		if err == nil && !loaded {
			return errors.New("the page does not load")
		}
		return err
	})
}

func (d *devtools) pages(ctx context.Context) (map[string]string, error) {
	var listed struct{ TargetInfos []cdp.Target }
	err := d.Call(ctx, "", "Target.getTargets", cdp.Object{}, &listed)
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
	if err := d.Evaluate(ctx, session, fmt.Sprintf(findCentre, element), &at); err != nil {
		return 0, err
	}
	for _, event := range []cdp.Object{
		{"type": "mouseMoved"},
		{"type": "mousePressed", "button": "left", "clickCount": 1},
		{"type": "mouseReleased", "button": "left", "clickCount": 1},
	} {
		event["x"], event["y"] = at.X, at.Y
		if err := d.Call(ctx, session, "Input.dispatchMouseEvent", event, nil); err != nil {
			return 0, err
		}
	}
	err = d.Evaluate(ctx, session, "clicks", &clicks)
	return clicks, err
}

func (d *devtools) close(ctx context.Context, page string) error {
	return d.Call(ctx, "", "Target.closeTarget", cdp.Object{"targetId": page}, nil)
}
