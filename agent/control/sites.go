package control

// The verbs about sites. Each takes a Site as people type it.
const (
	Withdraw Verb = "withdraw" // the yes to Session for Site; either may be "" for all
	KeepOff  Verb = "keep-off" // On keeps every session off Site, and off undoes that
)
