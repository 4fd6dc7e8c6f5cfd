package health

// SessionFull is a session that can open no more tabs.
var SessionFull = kind("session_full", "Session %q has %d tabs, which is the limit, so it can open no more.",
	"Run `tabwarden tidy`, and set tidy_after or raise max_tabs under [sessions] in config.toml.", "")
