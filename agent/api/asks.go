package api

import "errors"

// ErrDeclined is the outcome of an Ask that the person has answered with no.
var ErrDeclined = errors.New("the person said no")

// The requests about what awaits the person.
type (
	// Ask asks for the person's help, about Tab or the private tab Target if one is set, and returns once they have given it.
	Ask struct {
		Returns[Nothing]
		Session string `json:"session"`
		Tab     int    `json:"tab,omitempty"`
		Target  string `json:"target,omitempty"`
		Message string `json:"message"`
	}
	// Done answers the asks that match each field that is set.
	Done struct {
		Returns[Notes]
		Ask     int    `json:"ask,omitempty"`
		Session string `json:"session,omitempty"`
		Site    string `json:"site,omitempty"`
		No      bool   `json:"no,omitempty"`
	}
)
