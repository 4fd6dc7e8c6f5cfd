// Package gate0 proves, before a worker acts, that Chrome is this host's own and that the tab in
// front is a live page in a Claude group. It can keep proving that while the worker's command runs.
// Whatever it cannot prove is a failure, and every run is recorded.
package gate0

import (
	"fmt"

	"tabwarden/agent/model/proof"
)

// A finding is a reason with its explanation, which is already safe to show and to keep.
type finding struct {
	reason  proof.Reason
	message string
}

var allWell = finding{reason: proof.OK}

func (f finding) ok() bool { return f.reason == proof.OK }

func found(reason proof.Reason, format string, args ...any) finding {
	return finding{reason, fmt.Sprintf(format, args...)}
}

// fault words a failure that the live side reported. Whatever it says, the result is no pass.
func fault(reason proof.Reason, detail string) finding {
	if reason == "" || reason == proof.OK {
		reason = proof.AgentUnreachable
	}
	if detail == "" {
		detail = "the check could not be made: run `tabwarden doctor`"
	}
	return finding{proof.Reason(safeText(string(reason))), safeText(detail)}
}
