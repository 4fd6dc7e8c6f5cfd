package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/proof"
)

const (
	failingAfter = 3              // failures in a row
	stale        = 24 * time.Hour // failures older than this are no news
	settling     = 3 * time.Second
)

// A condition is something that holds for a while, with the alerts for its start and its end.
type condition struct {
	key        string
	quota      quota
	settle     time.Duration // for how long it must have held, or have been gone
	start, end Alert
	lastPass   *time.Time // if set, only a later pass of its session is an end worth telling
}

func failing(standings []model.Standing, told map[string]episode, now time.Time) (found []condition) {
	for _, s := range standings {
		key, whose := "gate0/"+s.Session, ""
		if _, open := told[key]; s.Streak < failingAfter || !open && (now.Sub(s.LastRun) > stale || s.Reason == string(proof.SignedOut)) {
			continue
		}
		if s.Session != "" {
			whose = fmt.Sprintf(" for session %q", s.Session)
		}
		found = append(found, condition{
			key: key, quota: quota{key, usualQuota}, lastPass: &s.LastPass,
			start: Alert{Event: "gate0_failing", Session: s.Session, Reason: s.Reason, Count: s.Streak,
				Message: fmt.Sprintf("Gate 0 has failed %d times in a row%s: %s. See `tabwarden verdicts --failed`.", s.Streak, whose, s.Reason)},
			end: Alert{Event: "gate0_recovered", Session: s.Session, Message: "Gate 0 passes again" + whose + "."},
		})
	}
	return found
}

// incidents are told at the first run. They have no end to tell, so each stays told until it is put right.
func incidents(standings []model.Standing, told map[string]episode, now time.Time) (found []condition) {
	for _, s := range standings {
		for _, c := range []struct {
			incident *model.Incident
			advice   string
		}{{s.FailedJob, "See `tabwarden verdicts --failed --json`."}, {s.SignedOut, "Use “Open and sign in” in `tabwarden dashboard`."}} {
			if c.incident == nil {
				continue
			}
			key := "gate0/" + c.incident.Kind + "/" + s.Session
			if _, open := told[key]; open || now.Sub(c.incident.Ended) <= stale {
				start := Alert{Event: c.incident.Kind, Session: s.Session, Reason: c.incident.Kind, ExitCode: c.incident.ExitCode, Message: c.incident.String() + ". " + c.advice}
				found = append(found, condition{key: key, quota: quota{key, usualQuota}, start: start})
			}
		}
	}
	return found
}

// expectations says how often each session must pass. A session's own setting comes first, and
// then the shortest of the patterns, which cover only the sessions that have run.
func expectations(settings map[string]time.Duration, standings []model.Standing) map[string]time.Duration {
	expected := map[string]time.Duration{}
	for name, every := range settings {
		if !strings.Contains(name, "*") {
			expected[name] = every
			continue
		}
		for _, s := range standings {
			if _, own := settings[s.Session]; !own && s.Session != "" && (config.Section{Sessions: name}).Covers(s.Session) {
				expected[s.Session] = min(every, cmp.Or(expected[s.Session], every))
			}
		}
	}
	return expected
}

func lastPass(standings []model.Standing, session string) time.Time {
	if at := slices.IndexFunc(standings, func(s model.Standing) bool { return s.Session == session }); at >= 0 {
		return standings[at].LastPass
	}
	return time.Time{}
}

func overdue(session string, every time.Duration, passed time.Time) condition {
	key, last := "overdue/"+session, "It has no pass on record."
	if !passed.IsZero() {
		last = "Its last pass was on " + passed.Format("2 Jan at 15:04 MST") + "."
	}
	return condition{
		key: key, quota: quota{key, usualQuota}, lastPass: &passed,
		start: Alert{Event: "session_overdue", Session: session, Message: fmt.Sprintf("Session %q has not passed Gate 0 for %s. %s", session, brief(every), last)},
		end:   Alert{Event: "session_back", Session: session, Message: fmt.Sprintf("Session %q, which was overdue, has passed Gate 0.", session)},
	}
}

// brief writes 2h, and not 2h0m0s.
func brief(span time.Duration) string {
	return strings.Replace(strings.Replace(span.String(), "m0s", "m", 1), "h0m", "h", 1)
}

// problems makes one condition of each code, since a message may change while its cause lasts.
func problems(all []health.Problem) (found []condition) {
	byCode := map[string]health.Problem{}
	for _, p := range all {
		if p.Code == health.BadConfig.Code { // It may quote the file.
			p.Message, p.Fix = "config.toml has a mistake, so the last good settings hold.", "`tabwarden doctor` names it."
		}
		if first, more := byCode[p.Code]; more {
			p.Message = first.Message + " " + p.Message
		}
		byCode[p.Code] = p
	}
	delete(byCode, health.AlertsFailing.Code) // An alert of it would only join the queue that is stuck.
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		key, message, fix := "problem/"+code, withoutAddresses(byCode[code].Message), byCode[code].Fix
		found = append(found, condition{
			key: key, quota: quota{key, usualQuota}, settle: settling,
			start: Alert{Event: "problem", Code: code, Message: message + " " + fix, Fix: fix},
			end:   Alert{Event: "problem_gone", Code: code, Message: "No longer a problem: " + message},
		})
	}
	return found
}

func asks(all []model.Ask) (found []condition) {
	for _, ask := range all {
		message := fmt.Sprintf("Session %q needs you: %s", ask.Session, ask.Message)
		if ask.Write != nil {
			message = fmt.Sprintf("Session %q asks to send %s.", ask.Session, ask.Write)
		} else if ask.Site != "" {
			message = fmt.Sprintf("Session %q asks to use %s.", ask.Session, ask.Site)
		}
		found = append(found, condition{
			key: fmt.Sprintf("ask/%d/%d", ask.ID, ask.Since.UnixMicro()), quota: quota{"ask/" + ask.Session, askQuota},
			start: Alert{Event: "ask", Session: ask.Session, Message: message},
			end:   Alert{Event: "ask_done", Session: ask.Session, Message: fmt.Sprintf("The ask of session %q is over.", ask.Session)},
		})
	}
	return found
}

func chromeRestarted(times int, cause string) Alert {
	message := fmt.Sprintf("Chrome %s, and is running again.", cause)
	if times > 1 {
		message = fmt.Sprintf("Chrome has ended unasked %d times, and is running again. The last time, it %s.", times, cause)
	}
	return Alert{Event: "chrome_restarted", Message: message, Reason: cause, Count: times}
}

func agentRestarted(times int) Alert {
	message := "The agent is running again, after a crash, a kill or a loss of power."
	if times > 1 {
		message += fmt.Sprintf(" That has happened %d times.", times)
	}
	return Alert{Event: "agent_restarted", Message: message, Count: times}
}
