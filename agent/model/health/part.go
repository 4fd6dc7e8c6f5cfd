package health

import (
	"context"
	"slices"

	"tabwarden/agent/model/latest"
)

// Part is something that can have problems.
type Part interface {
	// Problems lists them as they were last seen, and never waits.
	Problems() []Problem
	// Examine makes every check now, the slow ones too.
	Examine(ctx context.Context) ([]Problem, error)
	// Repair repairs the problem with that code, or every problem, and says what it has done.
	Repair(ctx context.Context, code string) (done []string, err error)
}

// Manual is a Part whose problems are known without waiting, and that only the person can mend.
type Manual func() []Problem

// Problems lists them.
func (m Manual) Problems() []Problem { return m() }

// Examine does the same.
func (m Manual) Examine(context.Context) ([]Problem, error) { return m(), nil }

// Repair does nothing.
func (Manual) Repair(context.Context, string) ([]string, error) { return nil, nil }

// Checkup is like Manual, for problems that take a look at the system to find.
type Checkup struct {
	Look  func() []Problem
	Found latest.Value[[]Problem]
}

// Problems lists what the last look found.
func (c *Checkup) Problems() []Problem { return c.Found.Get() }

// Examine looks now.
func (c *Checkup) Examine(context.Context) ([]Problem, error) {
	now := c.Look()
	if !slices.Equal(now, c.Found.Get()) {
		c.Found.Set(now)
	}
	return now, nil
}

// Repair only looks again.
func (c *Checkup) Repair(ctx context.Context, _ string) ([]string, error) {
	_, err := c.Examine(ctx)
	return nil, err
}
