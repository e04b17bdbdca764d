package exec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/breaker/fleet"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/jsonx"
)

const maxMessageBytes = 2048

// Outcome is how a Call ended: with exactly one of Result, Failure, Postpone,
// Deferred and Unoffered.
type Outcome struct {
	Result json.RawMessage // clean JSON

	Failure    *flow.Failure
	Permanent  bool          // the failure is not worth a retry
	RetryAfter time.Duration // the least wait before one
	Miswritten bool          // the definition is at fault, and not the call

	Postpone  time.Duration // no attempt was spent: make the same call after this
	Deferred  time.Duration // a callback is to finish the call within this
	Unoffered bool          // the action, endpoint or channel is not here; nothing ran
	Reason    string        // for Postpone or Unoffered

	// Parked names a dependency that will release the call, with Postpone as the longest wait.
	Parked string
	// FreeAttempt says that the Failure is part of an outage. Parked and Postpone may go with it.
	FreeAttempt bool
}

func outcomeOf(result json.RawMessage, err error) Outcome {
	if err == nil {
		return Outcome{Result: result}
	}
	if postponed, ok := errors.AsType[*call.PostponeError](err); ok {
		return Outcome{Postpone: postponed.Delay, Reason: capped(err.Error())}
	}
	if later, ok := errors.AsType[*call.LaterError](err); ok {
		return Outcome{Deferred: later.Timeout}
	}
	if unoffered, ok := errors.AsType[*call.UnofferedError](err); ok {
		return Outcome{Unoffered: true, Reason: capped(unoffered.Reason)}
	}
	outcome := failed(flow.FailureError, err.Error())
	if detail, ok := errors.AsType[*call.Error](err); ok {
		outcome.Failure.Kind, outcome.Failure.Status, outcome.Failure.Body = detail.Kind, detail.Status, detail.Body
		outcome.Permanent, outcome.RetryAfter, outcome.Failure.Effect = detail.Permanent, detail.RetryAfter, detail.Effect
		outcome.Miswritten = detail.Miswritten
	}
	if f := outcome.Failure; f.Kind == flow.FailureError && f.Effect == "" && lostAnswer(err) {
		f.Effect = flow.EffectUnknown
	}
	return outcome
}

// lostAnswer reports whether a Go action's error is that of a request which may
// have arrived: a timeout of the action's own, or a connection that broke.
func lostAnswer(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "dial"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Op != "parse"
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF)
}

func failed(kind flow.FailureKind, message string) Outcome {
	return Outcome{Failure: &flow.Failure{Kind: kind, Message: capped(message)}}
}

func capped(message string) string {
	if len(message) > maxMessageBytes {
		return strings.ToValidUTF8(message[:maxMessageBytes], "") + "…"
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}

// checked refuses a result that the run cannot use. It does so for good, since
// the action has had its effect.
func (o Outcome) checked(c *Call) Outcome {
	switch {
	case o.Result == nil:
		return o
	case len(o.Result) > jsonx.MaxValueBytes:
		o = failed(flow.FailureResult, fmt.Sprintf("the result of %q has %d bytes; the limit is %d MiB",
			c.Action, len(o.Result), jsonx.MaxValueBytes>>20))
	case c.Condition && jsonx.Kind(o.Result) != "boolean":
		o = failed(flow.FailureError, fmt.Sprintf("condition %q: expected a boolean, got %s", c.Action, jsonx.Kind(o.Result)))
	default:
		return o
	}
	o.Permanent = true
	return o
}

// Verdict says what the outcome shows of the dependency's health.
func (o Outcome) Verdict() breaker.Verdict {
	switch {
	case o.Result != nil, o.Deferred > 0:
		return breaker.Success
	case o.Failure == nil:
		return breaker.Inconclusive
	default:
		return fleet.VerdictOf(o.Failure, o.Permanent)
	}
}
