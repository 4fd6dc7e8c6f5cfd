// Package health names what can be wrong with Chrome, the profile, the extension and the home.
package health

// Problem is one thing that is wrong, with its remedy. The menu, status and doctor all show it.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	Repair  string `json:"repair,omitempty"` // what `repair` would do; "" if only the person can fix it
}
