package gateway

import (
	"tabwarden/agent/gateway/policy"
	"tabwarden/chrome/cdp"
)

// sizeViewport gives one tab the size that a client wants for its window's contents, since the
// window is the person's. Chrome undoes that when the client goes.
func sizeViewport(r *request) (any, error) {
	var width, height *int
	if _, err := r.read(cdp.Object{"width": &width, "height": &height}); err != nil {
		return nil, err
	}
	if r.on.caller != policy.Page {
		return nil, nil // The call names only a window, so there is no tab to size.
	}
	// To Chrome, 0 means the window's own.
	metrics := cdp.Object{"width": 0, "height": 0, "deviceScaleFactor": 0, "mobile": false}
	for name, pixels := range map[string]*int{"width": width, "height": height} {
		if pixels == nil {
			continue
		}
		metrics[name] = *pixels
		if *pixels <= 0 {
			return nil, &cdp.Error{Code: codeBadParams, Message: "tabwarden: " + name + " must be above 0"}
		}
	}
	r.method, r.params = "Emulation.setDeviceMetricsOverride", encode(metrics)
	return forward(r)
}
