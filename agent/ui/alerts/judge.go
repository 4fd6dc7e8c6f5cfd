package alerts

import (
	"maps"
	"slices"
	"strings"
	"time"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

const (
	// Something that comes and goes gets this many alerts of its start in any quotaSpan.
	usualQuota = 3
	askQuota   = 10
	quotaSpan  = 15 * time.Minute

	// warmUp is how long a new agent may take to find the problems that the last one knew.
	warmUp = 15 * time.Second
	// longestRest makes up for timers, which stand still while the machine sleeps.
	longestRest = 30 * time.Second
)

type quota struct {
	name  string
	limit int
}

// An episode is a condition whose start has been told.
type episode struct {
	End      Alert         `json:"end"`
	Settle   time.Duration `json:"settle,omitempty"`
	LastPass *time.Time    `json:"last_pass,omitempty"`
}

// memory is what the judge must not forget in a restart.
type memory struct {
	Told      map[string]episode     `json:"told"`
	Spent     map[string][]time.Time `json:"spent"`     // by quota
	Expecting map[string]time.Time   `json:"expecting"` // since when, by session
	// Restarts that have yet to be told.
	Chrome model.Restarts `json:"chrome"`
	Agent  int            `json:"agent"`
}

// A judge turns a series of updates into alerts. It does no I/O, and is given the time.
type judge struct {
	*memory
	started  time.Time
	restarts int                  // Chrome's, in the last update; -1 before the first
	named    map[string]int       // the restarts of each named profile's Chrome that have been told
	settling map[string]time.Time // since when a condition has differed from what was told
}

func newJudge(m *memory, now time.Time) *judge {
	if m.Told == nil || m.Spent == nil || m.Expecting == nil {
		m.Told, m.Spent, m.Expecting = map[string]episode{}, map[string][]time.Time{}, map[string]time.Time{}
	}
	return &judge{memory: m, started: now, restarts: -1, named: map[string]int{}}
}

// A ruling is the outcome of one update.
type ruling struct {
	now     time.Time
	alerts  []Alert
	again   time.Time // when the same update may be judged otherwise
	changed bool      // the memory has
	waits   map[string]time.Time
}

func (r *ruling) tell(alert Alert) { r.alerts, r.changed = append(r.alerts, alert.sealed(r.now)), true }

// reached says whether a moment has come, and otherwise asks to judge again then.
func (r *ruling) reached(moment time.Time) bool {
	if moment.After(r.now) && moment.Before(r.again) {
		r.again = moment
	}
	return !moment.After(r.now)
}

func (j *judge) rule(update api.Update, expected map[string]time.Duration, now time.Time) ruling {
	r := ruling{now: now, again: now.Add(longestRest), waits: map[string]time.Time{}}
	maps.DeleteFunc(j.Spent, func(_ string, times []time.Time) bool {
		return !slices.ContainsFunc(times, func(at time.Time) bool { return now.Sub(at).Abs() < quotaSpan })
	})
	j.ruleOnRestarts(&r, update.Status)
	present := map[string]bool{}
	conditions := slices.Concat(problems(update.Status.Problems), failing(update.Standings, j.Told, now), incidents(update.Standings, j.Told, now),
		j.late(&r, expectations(expected, update.Standings), update.Standings), asks(update.Status.Asks))
	for _, c := range conditions {
		present[c.key] = true
	}
	for _, key := range slices.Sorted(maps.Keys(j.Told)) {
		if !present[key] {
			j.end(&r, key, update)
		}
	}
	for _, c := range conditions {
		if _, told := j.Told[c.key]; !told && j.settled(&r, c.key, c.settle) && j.spend(&r, c.quota) {
			r.tell(c.start)
			c.end.Since = now.Truncate(time.Millisecond)
			j.Told[c.key] = episode{c.end, c.settle, c.lastPass}
			delete(r.waits, c.key)
		}
	}
	j.settling = r.waits
	return r
}

func (j *judge) end(r *ruling, key string, update api.Update) {
	e := j.Told[key]
	switch {
	// A problem that nobody has looked for yet has not gone.
	case strings.HasPrefix(key, "problem/") && (!r.reached(j.started.Add(warmUp)) && e.End.Since.Before(j.started) || update.Status.Chrome.Is(model.ChromeStarting)):
		return
	case !j.settled(r, key, e.Settle):
		return
	case len(update.Standings) == 0 && strings.HasPrefix(key, "gate0/"): // The record may be unreadable.
		return
	case e.End.Event == "":
	case e.LastPass == nil || !lastPass(update.Standings, e.End.Session).IsZero() && !lastPass(update.Standings, e.End.Session).Equal(*e.LastPass):
		r.tell(e.End)
	}
	delete(j.Told, key)
	delete(r.waits, key)
	r.changed = true
}

func (j *judge) settled(r *ruling, key string, settle time.Duration) bool {
	since, known := j.settling[key]
	if !known {
		since = r.now
	}
	r.waits[key] = since
	return r.reached(since.Add(settle))
}

// spend uses up a part of a quota, if any is left.
func (j *judge) spend(r *ruling, q quota) bool {
	times := j.Spent[q.name]
	if len(times) >= q.limit {
		if !r.reached(times[0].Add(quotaSpan)) {
			return false
		}
		times = times[1:]
	}
	j.Spent[q.name] = append(times, r.now)
	return true
}

// late finds the sessions that are overdue. One that has never passed is timed from when it was first expected.
func (j *judge) late(r *ruling, expected map[string]time.Duration, standings []model.Standing) (found []condition) {
	before := len(j.Expecting)
	maps.DeleteFunc(j.Expecting, func(session string, _ time.Time) bool { return expected[session] == 0 })
	r.changed = r.changed || len(j.Expecting) != before
	for _, session := range slices.Sorted(maps.Keys(expected)) {
		if j.Expecting[session].IsZero() {
			j.Expecting[session], r.changed = r.now, true
		}
		passed := lastPass(standings, session)
		from := passed
		if passed.IsZero() {
			from = j.Expecting[session]
		}
		if r.reached(from.Add(expected[session])) {
			found = append(found, overdue(session, expected[session], passed))
		}
	}
	return found
}

// ruleOnRestarts tells of Chrome's once it is back. Those beyond the quota are told later, as one.
func (j *judge) ruleOnRestarts(r *ruling, status model.Status) {
	if j.Agent > 0 && j.spend(r, quota{"agent", usualQuota}) {
		r.tell(agentRestarted(j.Agent))
		j.Agent = 0
	}
	if more := status.Restarts.Chrome - j.restarts; more > 0 && j.restarts >= 0 {
		j.Chrome, r.changed = model.Restarts{Chrome: j.Chrome.Chrome + more, Cause: status.Restarts.Cause}, true
	}
	j.restarts = status.Restarts.Chrome
	if j.Chrome.Chrome > 0 && status.Chrome.Is(model.ChromeRunning) && j.spend(r, quota{"chrome", usualQuota}) {
		r.tell(chromeRestarted(j.Chrome.Chrome, j.Chrome.Cause))
		j.Chrome = model.Restarts{}
	}
	for _, p := range status.Profiles {
		more := p.Restarts.Chrome - j.named[p.Name]
		if more < 0 { // It has been removed and added again.
			j.named[p.Name] = 0
		}
		if p.Name != model.DefaultProfile && more > 0 && p.Chrome.Is(model.ChromeRunning) && j.spend(r, quota{"chrome/" + p.Name, usualQuota}) {
			alert := chromeRestarted(more, p.Restarts.Cause)
			alert.Message, j.named[p.Name] = "Profile "+p.Name+": "+alert.Message, p.Restarts.Chrome
			r.tell(alert)
		}
	}
}
