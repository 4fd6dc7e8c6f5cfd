package agent

import (
	"context"

	"tabwarden/agent/selftest"
)

type (
	// SelftestOptions say what Selftest is to try.
	SelftestOptions = selftest.Options
	// SelftestReport is what it found.
	SelftestReport = selftest.Report
)

// Selftest tries the promises on a throwaway home and profile. Its error means that it could not begin.
func Selftest(ctx context.Context, options SelftestOptions) (SelftestReport, error) {
	return selftest.Run(ctx, options)
}
