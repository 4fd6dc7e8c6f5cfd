package config

// What the setting `allow` may grant. Each reaches beyond a session's own tabs.
const (
	ClearData    = "clear_data"
	Permissions  = "permissions"
	Tracing      = "tracing"
	Clipboard    = "clipboard"
	Sound        = "sound"
	BrowserPages = "browser_pages"
	Files        = "files"
)

// Allowances are the values that the setting `allow` may list.
var Allowances = []string{ClearData, Permissions, Tracing, Clipboard, Sound, BrowserPages, Files}
