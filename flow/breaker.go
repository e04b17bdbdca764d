package flow

import "time"

// Breaker is a dependency's circuit breaker, as all workers see it.
type Breaker struct {
	Name   string       `json:"name"`
	State  BreakerState `json:"state"`
	Since  *time.Time   `json:"since,omitempty"` // none if it has never changed
	Parked int          `json:"parked"`          // calls that wait for the breaker, a limit or a handler
}

// BreakerState says whether calls to a dependency are made.
type BreakerState string

// The states. Only an operator ends a forced one.
const (
	BreakerClosed     BreakerState = "closed"
	BreakerOpen       BreakerState = "open" // but for a probe now and then
	BreakerForcedOpen BreakerState = "forced_open"
	BreakerForcedShut BreakerState = "forced_shut"
)

// Open reports whether calls are held back.
func (s BreakerState) Open() bool { return s == BreakerOpen || s == BreakerForcedOpen }

// BreakerMode is what an operator sets a breaker to.
type BreakerMode string

// The modes.
const (
	ForceOpen BreakerMode = "open" // no call is made, not even a probe
	ForceShut BreakerMode = "shut" // calls are made however they go
	Automatic BreakerMode = "auto"
)
