package owner

// Private is the origin of a tab in its session's private Chrome. Such a tab is in no strip, and has no id.
const Private Origin = "private"
