package api

// Nothing is the answer to a request that only succeeds or fails.
type Nothing struct{}

// Notes is what the person should know of a request that has succeeded.
type Notes struct {
	Done []string `json:"done,omitempty"`
}

// The requests about what sessions may do. A Site is as people type it.
type (
	// Pause refuses the actions of Session, or else of all.
	Pause struct {
		Returns[Notes]
		Session string `json:"session,omitempty"`
	}
	// Resume ends the pause of Session, or else every pause.
	Resume struct {
		Returns[Notes]
		Session string `json:"session,omitempty"`
	}
	// TakeOver pauses Session until HandBack.
	TakeOver struct {
		Returns[Notes]
		Session string `json:"session"`
	}
	// HandBack ends a TakeOver. Any Pause stands, whether it came before or since.
	HandBack struct {
		Returns[Notes]
		Session string `json:"session"`
	}
	// Allow says yes to a session for a site, whether or not it has asked.
	Allow struct {
		Returns[Notes]
		Session string `json:"session"`
		Site    string `json:"site"`
	}
	// Withdraw takes back each yes that matches the fields that are set.
	Withdraw struct {
		Returns[Notes]
		Session string `json:"session,omitempty"`
		Site    string `json:"site,omitempty"`
	}
	// Confirm has every session's writes to Site, or to the whole site of URL, wait. Without On it undoes that.
	Confirm KeepOff
	// KeepOff closes Site, or the whole site of URL, to every session. Without On it undoes that.
	KeepOff struct {
		Returns[Notes]
		Site string `json:"site,omitempty"`
		URL  string `json:"url,omitempty"`
		On   bool   `json:"on,omitempty"`
	}
)
