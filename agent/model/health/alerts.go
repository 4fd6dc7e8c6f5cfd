package health

// The problems of a machine that nobody sits at.
var (
	AlertsFailing = kind("alerts_failing", "Alerts do not reach the %s: %v.",
		"Check [alerts] in config.toml, then run `tabwarden alerts test`. The agent keeps trying.", "")
	HeartbeatFailing = kind("heartbeat_failing", "The heartbeat does not reach its address: %v.",
		"Check heartbeat under [alerts] in config.toml, and the network. The agent keeps trying.", "")
	MetricsPortTaken = kind("metrics_port_taken", "Metrics cannot be served on port %d: %v.",
		"Quit the program that has the port, or change port under [metrics] in config.toml.", "")
	LinkFailing = kind("link_failing", "The agent's own connection to Chrome for %s keeps failing, so sessions' tabs may stall or disturb you.",
		"Read `tabwarden logs`. The agent keeps trying. If this lasts, run `tabwarden chrome restart`.", "")
)
