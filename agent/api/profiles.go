package api

import (
	"context"
	"encoding/json"
)

// The requests about profiles. Any request may also name the profile that it is for: see In.
type (
	// Join starts a profile's Chrome for Session, if it is closed, and names that profile. It fails if the
	// session lives in another, unless it may Follow the session there.
	Join struct {
		Returns[string]
		Session string `json:"session,omitempty"`
		Follow  bool   `json:"follow,omitempty"`
	}
	// AddProfile makes a named profile.
	AddProfile struct {
		Returns[Nothing]
		Name string `json:"name"`
	}
	// RemoveProfile quits a named profile's Chrome, and moves its folders aside.
	RemoveProfile struct {
		Returns[Notes]
		Name string `json:"name"`
	}
	// OpenProfile brings a window of Profile to the front.
	OpenProfile struct {
		Returns[Nothing]
		Profile string `json:"profile,omitempty"`
	}
)

// In is the agent, with each request made of one profile. With "" it is the agent as it is.
func In(agent Caller, profile string) Caller {
	if profile == "" {
		return agent
	}
	return inProfile{agent, profile}
}

type inProfile struct {
	agent   Caller
	profile string
}

func (in inProfile) Call(ctx context.Context, message Message) (json.RawMessage, error) {
	return in.agent.Call(ctx, withField(message, "profile", in.profile))
}
