// Package metrics serves the agent's state to Prometheus, on loopback. No label holds a session's
// name or anything else that a client or a page can choose.
package metrics

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	vm "github.com/VictoriaMetrics/metrics"

	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/proof"
)

// Reading is all that one scrape reports.
type Reading struct {
	Status   model.Status
	Started  time.Time            // the agent
	Verdicts map[proof.Reason]int // nil if the record cannot be read
	Free     map[string]uint64    // bytes, on the disk of the home and of the profile
}

// A Source takes a reading.
type Source func(context.Context) Reading

func write(w io.Writer, r Reading) {
	status, set := r.Status, vm.NewSet()
	gauge := func(name string, value float64) { set.NewGauge("tabwarden_"+name, nil).Set(value) }
	counter := func(name string, value int) { set.NewCounter("tabwarden_" + name).Set(uint64(value)) }

	gauge("ready", oneIf(status.Ready))
	gauge("agent_start_time_seconds", float64(r.Started.Unix()))
	counter("chrome_restarts_total", status.Restarts.Chrome)
	gauge("chrome_memory_bytes", float64(status.Chrome.Memory))
	var clients, private int
	for _, session := range status.Sessions {
		clients, private = clients+session.Clients, private+session.Private
	}
	for owner, tabs := range map[string]int{"session": status.Tabs.Owned, "person": status.Tabs.Yours, "private": private} {
		gauge(labelled("tabs", "owner", owner), float64(tabs))
	}
	gauge("sessions", float64(len(status.Sessions)))
	gauge("clients", float64(clients))
	gauge("asks", float64(len(status.Asks)))
	for _, code := range health.Codes() {
		gauge(labelled("problem", "code", code), oneIf(slices.ContainsFunc(status.Problems, func(p health.Problem) bool { return p.Code == code })))
	}
	for reason, runs := range byKnownReason(r.Verdicts) {
		counter(labelled("verdicts_total", "reason", string(reason)), runs)
	}
	for disk, bytes := range r.Free {
		gauge(labelled("disk_free_bytes", "disk", disk), float64(bytes))
	}
	vm.ExposeMetadata(true)
	set.WritePrometheus(w)
}

// byKnownReason has a zero for each reason that has not occurred, or Prometheus would miss the first.
func byKnownReason(verdicts map[proof.Reason]int) map[proof.Reason]int {
	if verdicts == nil {
		return nil
	}
	rest, known := maps.Clone(verdicts), map[proof.Reason]int{"other": 0}
	for _, reason := range proof.Reasons() {
		known[reason] = rest[reason]
		delete(rest, reason)
	}
	for _, runs := range rest {
		known["other"] += runs
	}
	return known
}

func labelled(name, label, value string) string { return fmt.Sprintf("%s{%s=%q}", name, label, value) }

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
