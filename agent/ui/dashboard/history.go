package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/proof"
	"tabwarden/agent/record/verdicts"
)

// ranges are values of `verdicts --since`, each with what a bar of its chart covers.
var ranges = map[string]verdicts.Step{"24h": verdicts.Hourly, "3d": verdicts.Hourly, "30d": verdicts.Daily, "365d": verdicts.Daily}

// historyQuery chooses runs of Gate 0.
type historyQuery struct {
	Range   string
	Session string
	Outcome string // "failed", "recovered" or "" for any
	Reason  proof.Reason
	Bar     string // the End of the only bar whose runs to list
	Limit   int
}

type history struct {
	Chart verdicts.Chart   `json:"chart"`
	Daily bool             `json:"daily"`
	Runs  []verdicts.Entry `json:"runs"`
}

// history gives the chart and the list the same filter, which is the one that the command would use.
func (s *Server) history(ctx context.Context, q historyQuery) (found history, err error) {
	step, known := ranges[q.Range]
	if !known {
		return found, fmt.Errorf("there is no range %.20q: choose one above", q.Range)
	}
	now := verdicts.Now()
	filter := verdicts.Filter{Session: q.Session, Reason: q.Reason, Failed: q.Outcome == "failed", Recovered: q.Outcome == "recovered"}
	filter.Since, _ = verdicts.ParseSince(q.Range, now) // It knows every range.
	found.Daily = step == verdicts.Daily
	found.Chart, err = s.Record.Chart(ctx, step, filter, now)
	if err != nil {
		return found, err
	}
	var until time.Time
	for _, bar := range found.Chart.Bars {
		if bar.End.Format(time.RFC3339) == q.Bar {
			filter.Since, until = bar.Start, bar.End
		}
	}
	found.Runs, err = s.Record.List(ctx, filter, until, min(max(q.Limit, 1), verdicts.PageSize))
	return found, err
}

func (s *Server) picture(ctx context.Context, verdict int64) ([]byte, error) {
	jpeg, err := s.Record.Picture(ctx, verdict)
	if err == nil && jpeg == nil {
		err = errors.New("this run's picture has been dropped, to make room for newer ones")
	}
	return jpeg, err
}

// open opens a page for the person to sign in on, and returns its tab's id.
func (s *Server) open(ctx context.Context, request api.Open) (int, error) {
	request.Session = cmp.Or(request.Session, request.Profile, model.DefaultSession)
	opened, err := api.Do(ctx, s.Agent, request)
	if err != nil || len(opened.Tabs) == 0 {
		return 0, err
	}
	return opened.Tabs[0].ID, nil
}

// zone is the machine's, in which the page gives every time, as the commands do.
type zone struct {
	Name   string `json:"name"`   // such as Europe/Berlin, if it has one
	Offset string `json:"offset"` // such as +01:00
}

func localZone() zone {
	now := verdicts.Now()
	return zone{now.Location().String(), now.Format("-07:00")}
}
