package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabwarden/agent/model/plain"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/record/verdicts"
)

// reach is how many steps are sent on each side of the one that was asked for.
const reach = 100

// replayQuery names a step: the one At a cursor, or else the first From a time, or else the latest.
type replayQuery struct {
	Session string
	Changes bool
	At      string
	From    string // with no offset, it is in the machine's zone
}

type replay struct {
	Sessions []activity.Span `json:"sessions"`
	Steps    []step          `json:"steps"`   // oldest first
	Current  int             `json:"current"` // among Steps, or -1 if there are none
	Earlier  bool            `json:"earlier"` // there are more steps on that side
	Later    bool            `json:"later"`
}

type step struct {
	Cursor    string    `json:"cursor"`
	Time      time.Time `json:"time"`
	Session   string    `json:"session"`
	Kind      string    `json:"kind"`
	Summary   string    `json:"summary"`
	Change    bool      `json:"change"`
	Telemetry bool      `json:"telemetry"`
	Picture   int64     `json:"picture"`
}

func (s *Server) replay(ctx context.Context, q replayQuery) (r replay, err error) {
	earlier := activity.Query{Session: q.Session, Changes: q.Changes, Limit: reach + 1}
	later := earlier
	earlier.Before, later.Oldest = q.At, true
	if q.At == "" && q.From != "" {
		earlier.Until, err = parseMoment(q.From)
		if err != nil {
			return r, err
		}
	}
	before, err := s.Activity.List(earlier)
	if err != nil {
		return r, err
	}
	if len(before) > 0 {
		later.After = before[len(before)-1].Cursor()
	}
	after, err := s.Activity.List(later)
	if err != nil {
		return r, err
	}
	r.Earlier, r.Later = len(before) > reach, len(after) > reach
	before, after = before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	r.Steps = stepsOf(slices.Concat(before, after))
	r.Current = min(len(before), len(r.Steps)-1)
	r.Sessions, err = s.Activity.Sessions(ctx)
	return r, err
}

func parseMoment(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04"} {
		moment, err := time.ParseInLocation(layout, text, verdicts.Now().Location())
		if err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time: choose one above", text)
}

// stepsOf also gives a write's picture to the action at which it was taken.
func stepsOf(events []activity.Event) []step {
	type tab struct {
		session string
		id      int
	}
	steps, lastAction := make([]step, len(events)), map[tab]int{}
	for i, e := range events {
		steps[i] = step{e.Cursor(), e.Time, e.Session, e.Kind, plain.Line(e.Summary(), 500), e.IsChange() && !e.Telemetry, e.Telemetry, e.Picture}
		switch action, acted := lastAction[tab{e.Session, e.Tab}]; {
		case e.Kind == "did":
			lastAction[tab{e.Session, e.Tab}] = i
		case acted && steps[action].Picture == 0 && events[action].Label == e.Label:
			steps[action].Picture = e.Picture
		}
	}
	return steps
}

func (s *Server) stepPicture(ctx context.Context, id int64) ([]byte, error) {
	jpeg, err := s.Activity.Picture(ctx, id)
	if err == nil && jpeg == nil {
		err = errors.New("this step's picture is no longer kept")
	}
	return jpeg, err
}
