package call

import (
	"encoding/json"
	"time"

	"github.com/stride/stride/flow"
)

// Error is a failure that says more than its message.
type Error struct {
	Err        error
	Kind       flow.FailureKind
	Permanent  bool          // another attempt would fail in the same way
	RetryAfter time.Duration // the least wait that the dependency asked for
	Effect     flow.Effect   // where the Kind would mislead
	Miswritten bool          // the definition is at fault, so no route of its own may take the failure
	Status     int
	Body       json.RawMessage
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Permanent marks err as a failure of this kind that is not worth a retry.
func Permanent(kind flow.FailureKind, err error) error {
	return &Error{Err: err, Kind: kind, Permanent: true}
}

// UnofferedError says that this worker lacks what the call names, such as an
// endpoint. Nothing was sent, and the call waits for a worker that has it.
type UnofferedError struct{ Reason string }

func (e *UnofferedError) Error() string { return e.Reason }

// Unoffered returns an UnofferedError.
func Unoffered(reason string) error { return &UnofferedError{reason} }

// PostponeError asks for the same attempt again after Delay.
type PostponeError struct{ Delay time.Duration }

func (e *PostponeError) Error() string { return "postponed for " + e.Delay.String() }

// LaterError says that a callback will finish the call, within Timeout.
type LaterError struct{ Timeout time.Duration }

func (e *LaterError) Error() string { return "waits for a callback for up to " + e.Timeout.String() }
