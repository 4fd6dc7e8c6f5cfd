package api

const (
	// TestAlerts sends an alert to each destination at once. It names those that took it in Done.
	TestAlerts Verb = "test-alerts"
	// Snap returns a JPEG of Tab, which must be a session's, as the Picture.
	Snap Verb = "snap"
)
