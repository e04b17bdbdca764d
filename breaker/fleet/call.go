package fleet

import (
	"net/http"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
)

// afterNoVerdict is the pause after a probe that showed nothing.
const afterNoVerdict = 100 * time.Millisecond

// VerdictOf says whether a failure counts against its dependency. Runs in process
// judge theirs the same way.
func VerdictOf(failure *flow.Failure, permanent bool) breaker.Verdict {
	switch {
	case permanent, failure.Kind == flow.FailureUnknown:
		return breaker.Inconclusive
	case failure.Status == http.StatusConflict: // the service is up, and busy with this very call
		return breaker.Inconclusive
	default:
		return breaker.Failure
	}
}

// Call is a call under way. Its End must be called exactly once.
type Call struct {
	began  *Epoch
	permit breaker.Permit
	probe  bool
}

// Begin starts a call, which counts towards opening a closed breaker. It refuses
// if the epoch's failures have opened it already.
func (e *Epoch) Begin() (c Call, ok bool) {
	if e.state != flow.BreakerClosed {
		return Call{began: e}, true
	}
	permit, err := e.counter.Allow(e.of.name)
	return Call{began: e, permit: permit}, err == nil
}

// Probe starts the call that the fleet has picked to try an open breaker.
func Probe() Call { return Call{probe: true} }

// End counts the call, and reports whether it failed as part of an outage, and so
// spends no attempt: it was a probe, or the breaker was open at some time during it.
// A call that fails fast waits out no outage, and always spends one.
func (c Call) End(verdict breaker.Verdict, failsFast bool) (freeAttempt bool) {
	c.permit.Done(verdict)
	if verdict != breaker.Failure || failsFast {
		return false
	}
	return c.probe || c.began.state.Open() || c.began.of.Epoch().outages > c.began.outages
}

// AfterProbe says whether a probe closes the breaker, or else how long the next must wait.
func (b *Breaker) AfterProbe(verdict breaker.Verdict) (closes bool, pause time.Duration) {
	switch verdict {
	case breaker.Success:
		return true, 0
	case breaker.Failure:
		return false, b.settings.OpenFor
	default:
		return false, afterNoVerdict
	}
}
