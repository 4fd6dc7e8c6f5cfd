package link

import (
	"context"
	"slices"
	"sync"
	"time"

	"tabwarden/agent/model/health"
	"tabwarden/agent/model/latest"
)

// A service is failing once it has failed this often and for this long, until it has been quiet.
const (
	failingAfter = 5
	failingFor   = 5 * time.Second
	quietFor     = connectTimeout + 5*time.Second
)

// Monitor knows which services keep failing. Its zero value is ready.
type Monitor struct {
	Failing latest.Value[[]string] // their names

	mu      sync.Mutex
	streaks map[string]*streak
}

type streak struct {
	since    time.Time
	failures int
	quiet    *time.Timer
}

type monitorKey struct{}

// Over returns a context under which every Keep reports to the monitor.
func (m *Monitor) Over(ctx context.Context) context.Context {
	return context.WithValue(ctx, monitorKey{}, m)
}

func monitorOf(ctx context.Context) *Monitor {
	if m, ok := ctx.Value(monitorKey{}).(*Monitor); ok {
		return m
	}
	return &Monitor{}
}

func (m *Monitor) failed(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.streaks[name]
	if s == nil {
		s = &streak{since: time.Now(), quiet: time.AfterFunc(quietFor, func() { m.forget(name) })}
		if m.streaks == nil {
			m.streaks = map[string]*streak{}
		}
		m.streaks[name] = s
	}
	s.quiet.Reset(quietFor)
	s.failures++
	if s.failures >= failingAfter && time.Since(s.since) >= failingFor && !slices.Contains(m.Failing.Get(), name) {
		m.Failing.Set(append(slices.Clone(m.Failing.Get()), name))
	}
}

func (m *Monitor) forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.streaks[name]; s != nil {
		s.quiet.Stop()
		delete(m.streaks, name)
	}
	if failing := m.Failing.Get(); slices.Contains(failing, name) {
		m.Failing.Set(slices.DeleteFunc(slices.Clone(failing), func(other string) bool { return other == name }))
	}
}

// Problems has one for each service that keeps failing.
func (m *Monitor) Problems() (problems []health.Problem) {
	for _, name := range m.Failing.Get() {
		problems = append(problems, health.LinkFailing.With(name))
	}
	return problems
}
