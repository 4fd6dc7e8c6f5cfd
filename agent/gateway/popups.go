package gateway

// letRun passes on the call with which a client says that it has set a target up, and ends any hold on it.
func letRun(r *request) (any, error) {
	r.on.settingUp.Store(false)
	popups := r.c.keeper.Popups
	if hold := popups.Held(r.on.target); hold != nil {
		// The popup's request may leave once Chrome has taken in the client's calls, and its scripts
		// may run once the page has.
		if err := r.c.chrome.Call(r.c.ctx, "", "Browser.getVersion", nil, nil); err != nil {
			return nil, err
		}
		hold.LetLoad()
		r.c.whenAnswered(r.key, func() { popups.Release(r.on.target) })
	}
	return forward(r)
}
