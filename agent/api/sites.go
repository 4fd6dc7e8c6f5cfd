package api

import "errors"

// The verbs about sites. Each takes a Site as people type it, or the whole site of a URL.
const (
	Allow    Verb = "allow"    // a yes to Session for Site, whether or not it has asked
	Withdraw Verb = "withdraw" // the yes to Session for Site; either may be "" for all
	KeepOff  Verb = "keep-off" // On keeps every session off Site, and off undoes that
)

// ErrDeclined is the outcome of an AskPerson that the person has answered with no.
var ErrDeclined = errors.New("the person said no")
