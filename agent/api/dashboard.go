package api

// The verbs for seeing the sessions' tabs.
const (
	Screenshot       Verb = "screenshot"        // a PNG of Tab, or of the tab that Session is working in, as the Picture
	OpenDashboard    Verb = "open-dashboard"    // in a tab of the person's
	DashboardAddress Verb = "dashboard-address" // as the Address, which lets a page in for a short while
	RevokeDashboard  Verb = "revoke-dashboard"  // shuts out every page and address so far
)
