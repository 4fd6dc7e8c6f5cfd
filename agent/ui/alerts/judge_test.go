package alerts

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
)

// A court is a judge with a clock, and with the state of things to rule on.
type court struct {
	*testing.T
	judge    *judge
	now      time.Time
	update   api.Update
	expected map[string]time.Duration
	last     []Alert
}

func newCourt(t *testing.T) *court {
	c := &court{T: t, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	c.judge, c.update.Status.Chrome = newJudge(&memory{}, c.now), model.Chrome{}.In(model.ChromeRunning)
	c.hears(0, "")
	return c
}

// hears lets time pass, ruling only when the judge has asked to, and checks which events that brings.
func (c *court) hears(span time.Duration, events string) {
	c.Helper()
	var got []string
	c.last = nil
	for end := c.now.Add(span); ; {
		r := c.judge.rule(c.update, c.expected, c.now)
		for _, alert := range r.alerts {
			got, c.last = append(got, alert.Event), append(c.last, alert)
		}
		if r.again.After(end) {
			c.now = end
			break
		}
		c.now = r.again
	}
	if strings.Join(got, " ") != events {
		c.Fatalf("got %q, want %q", got, events)
	}
}

// restart passes the memory through its stored form.
func (c *court) restart() {
	data, err := json.Marshal(c.judge.memory)
	var m memory
	if err != nil || json.Unmarshal(data, &m) != nil {
		c.Fatalf("cannot store %+v", c.judge.memory)
	}
	c.now = c.now.Add(time.Second)
	c.judge, c.update.Status.Restarts = newJudge(&m, c.now), model.Restarts{}
}

func (c *court) runs(session string, pass bool) {
	at := 0
	for at < len(c.update.Standings) && c.update.Standings[at].Session != session {
		at++
	}
	if at == len(c.update.Standings) {
		c.update.Standings = append(c.update.Standings, model.Standing{Session: session})
	}
	c.now = c.now.Add(time.Millisecond)
	s := &c.update.Standings[at]
	if s.LastRun, s.Reason, s.Streak = c.now, "timeout", s.Streak+1; pass {
		s.LastPass, s.Reason, s.Streak = c.now, "ok", 0
	}
}

func TestThirdFailureOfASessionIsToldOnce(t *testing.T) {
	c := newCourt(t)
	for run := 1; run <= 10; run++ {
		c.runs("post", false)
		c.runs("mail", true)
		c.hears(time.Second, map[int]string{3: "gate0_failing"}[run])
	}
	c.restart()
	standings := c.update.Standings
	c.update.Standings = nil
	c.hears(time.Minute, "")
	c.update.Standings = standings
	c.hears(48*time.Hour, "")
	c.runs("post", true)
	c.hears(time.Hour, "gate0_recovered")
}

func TestIncidentIsToldAtOnceAndNotAgainUntilItIsPutRight(t *testing.T) {
	for _, kind := range []string{"job_failed", "signed_out"} {
		c := newCourt(t)
		for range 2 {
			for run := 1; run <= 5; run++ {
				s := model.Standing{Session: "post", Reason: kind, LastRun: c.now, FailedJob: &model.Incident{Kind: kind, Ended: c.now}}
				if kind == "signed_out" {
					s.Streak, s.SignedOut, s.FailedJob = run, s.FailedJob, nil
				}
				c.update.Standings = []model.Standing{s}
				c.hears(48*time.Hour, map[int]string{1: kind}[run])
				c.restart()
			}
			c.update.Standings = []model.Standing{{Session: "post", LastPass: c.now}}
			c.hears(time.Minute, "")
		}
	}
}

func TestOldFailuresAreNoNews(t *testing.T) {
	c := newCourt(t)
	c.update.Standings = []model.Standing{{Session: "gone", Streak: 9, LastRun: c.now.Add(-25 * time.Hour)}}
	c.hears(time.Minute, "")
	c.runs("gone", false)
	c.hears(0, "gate0_failing")
}

func TestFlappingIsBoundedAndEndsInTheTruth(t *testing.T) {
	c := newCourt(t)
	for round := range 10 {
		c.runs("", true)
		c.hears(0, map[bool]string{true: "gate0_recovered"}[round >= 1 && round <= usualQuota])
		for range failingAfter {
			c.runs("", false)
		}
		c.hears(time.Second, map[bool]string{true: "gate0_failing"}[round < usualQuota])
	}
	c.hears(quotaSpan, "gate0_failing")
}

func TestProblemIsToldOnceItHasSettled(t *testing.T) {
	c := newCourt(t)
	has := func(problems ...health.Problem) { c.update.Status.Problems = problems }
	has(health.ChromeCrashLoop.With(4))
	c.hears(time.Second, "")
	has()
	c.hears(time.Minute, "")
	has(health.ChromeCrashLoop.With(4), health.AlertsFailing.With("webhook", "down"))
	c.hears(settling, "problem")
	has()
	c.hears(time.Second, "")
	has(health.ChromeCrashLoop.With(5))
	c.hears(time.Minute, "")

	c.restart()
	has()
	c.hears(warmUp-time.Second, "")
	c.update.Status.Chrome.State = string(model.ChromeStarting)
	c.hears(time.Minute, "")
	c.update.Status.Chrome.State = string(model.ChromeRunning)
	c.hears(settling, "problem_gone")
}

func TestOverdueSession(t *testing.T) {
	c := newCourt(t)
	c.expected = map[string]time.Duration{"post": time.Hour, "shop*": 2 * time.Hour, "*": 9 * time.Hour}
	c.hears(59*time.Minute, "")
	c.restart()
	c.hears(time.Minute, "session_overdue")
	if want := `Session "post" has not passed Gate 0 for 1h. It has no pass on record.`; c.last[0].Message != want {
		t.Errorf("got %q", c.last[0].Message)
	}
	c.runs("post", false)
	c.hears(time.Hour, "")
	c.runs("post", true)
	c.runs("shop-2", true)
	c.runs("", true)
	c.hears(59*time.Minute, "session_back")
	c.runs("post", true)
	c.hears(59*time.Minute, "")
	c.runs("post", true)
	c.hears(3*time.Minute, "session_overdue")
	c.expected = nil
	c.hears(24*time.Hour, "")
	if len(c.judge.Told)+len(c.judge.Expecting)+len(c.judge.Spent) != 0 {
		t.Errorf("it still remembers %+v", c.judge.memory)
	}
}

func TestRestartsBeyondTheQuotaAreToldAsOne(t *testing.T) {
	c := newCourt(t)
	for crash := 1; crash <= 8; crash++ {
		c.update.Status.Restarts = model.Restarts{Chrome: crash, Cause: "crashed"}
		c.update.Status.Chrome.State = string(model.ChromeStarting)
		c.hears(time.Second, "")
		c.update.Status.Chrome.State = string(model.ChromeRunning)
		c.hears(time.Second, map[bool]string{true: "chrome_restarted"}[crash <= usualQuota])
	}
	c.restart()
	if c.hears(time.Hour, "chrome_restarted"); c.last[0].Count != 5 {
		t.Errorf("got %+v", c.last[0])
	}
}

func TestAskOfAnEarlierAgentIsOver(t *testing.T) {
	c := newCourt(t)
	c.update.Status.Asks = []model.Ask{{ID: 1, Session: "post", Since: c.now}}
	c.hears(time.Hour, "ask")
	c.restart()
	c.update.Status.Asks = []model.Ask{{ID: 1, Session: "post", Site: "mail.test", Since: c.now}}
	c.hears(0, "ask_done ask")
}

func TestAlertsHoldNoSecret(t *testing.T) {
	c := newCourt(t)
	c.update.Status.Asks = []model.Ask{{Session: "post", Message: "<!channel> & sign in at https://me:SECRET@mail.test/login?code=SECRET#SECRET, " +
		"not ws://127.0.0.1:1/session/SECRET?token=SECRET or 0123456789abcdef0123456789abcdef\x1b"}}
	c.update.Status.Problems = []health.Problem{
		health.BadConfig.With(`line 2, "key = SECRET"`), health.ExtensionNotAnswering.With(`cannot access "https://SECRET.test/diary"`),
	}
	c.hears(settling, "ask problem problem")
	if text, _ := json.Marshal([]any{c.last, c.judge.memory}); strings.Contains(string(text), "SECRET") {
		t.Errorf("got %s", text)
	}
	if want := `needs you: &lt;!channel&gt; &amp; sign in at https://mail.test/login, not … or … `; !strings.HasSuffix(c.last[0].Text, want) {
		t.Errorf("got %q", c.last[0].Text)
	}
}

func TestANamedProfilesRestartIsToldOnceItIsBack(t *testing.T) {
	c := newCourt(t)
	c.update.Status.Profiles = []model.Profile{{Name: "work", Restarts: model.Restarts{Chrome: 1, Cause: "crashed"}}}
	c.hears(time.Second, "")
	c.update.Status.Profiles[0].Chrome = c.update.Status.Chrome
	c.hears(time.Hour, "chrome_restarted")
	if got := c.last[0].Message; !strings.HasPrefix(got, "Profile work: Chrome crashed") {
		t.Error(got)
	}
}
