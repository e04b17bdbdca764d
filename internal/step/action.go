package step

import (
	"encoding/json"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// takeCall applies the report on an action or a Go condition.
func (st *stepper) takeCall(p *path, node *graph.Node, r *Report) {
	switch {
	case r.Parks(callOf(p, node).Retry.Attempts):
		st.park(p, r)
	case node.Notify != nil && r.Result == nil && !r.Permanent:
		st.continueAsNotice(p, node, *r)
	case r.Failure != nil:
		st.takeFailure(p, node, r)
	case r.Unoffered:
		st.awaitOffer(p, r.Reason)
	case r.Delay > 0:
		st.dispatch(p, flow.Event{Type: flow.NodePostponed, Due: new(st.after(r.Delay)), Message: r.Reason})
	case r.Deferred > 0:
		st.dispatch(p, flow.Event{Type: flow.NodeDeferred, Due: new(st.after(r.Deferred))})
	case p.Undoing != 0:
		st.emitOn(p, flow.Event{Type: flow.CompensationCompleted, Attempt: retried(p)})
	default:
		st.arm(p, flow.CompensationArmed, r.Result)
		st.complete(p, outcome{result: r.Result})
	}
}

func (st *stepper) takeFailure(p *path, node *graph.Node, r *Report) {
	failed := flow.Event{Type: flow.NodeFailed, Attempt: p.Attempt, Error: r.Failure}
	if r.Miswritten {
		st.emitOn(p, failed)
		st.raise(p, r.Failure)
		return
	}
	if policy := callOf(p, node).Retry; !r.Permanent && p.Attempt < policy.Attempts {
		delay, jitter := backoff(policy, p.Attempt, st.visitKey(p))
		wait := max(delay+jitter, r.Delay)
		failed.Due = new(st.after(wait))
		if st.dispatch(p, failed); p.Phase == delayed {
			st.plan.Tasks[len(st.plan.Tasks)-1].Jitter = wait - max(delay, r.Delay)
		}
		return
	}
	st.giveUp(p, node, failed)
}

// giveUp follows on_error with the event of a node's last failure, or else
// raises an incident.
func (st *stepper) giveUp(p *path, node *graph.Node, failed flow.Event) {
	cause := failed.Error
	// A call that succeeded, or that nobody saw fail, is not routed as one that failed.
	if node.OnError != nil && p.Undoing == 0 && cause.Kind != flow.FailureUnknown && cause.Kind != flow.FailureResult {
		sc, uncertain, routed := st.scope(p), p.Uncertain || leavesDoubt(cause), failed
		sc.error = failureValue(cause, uncertain)
		if routed.To, cause = st.destination(sc, "on_error", node.OnError); cause == nil {
			if uncertain {
				st.arm(p, flow.CompensationArmed, orNull(nil))
			}
			st.moveOn(sc, &routed)
			return
		}
	}
	st.emitOn(p, failed)
	st.giveUpOn(p, node, cause)
}

// giveUpOn blocks the path, unless its node is one that never stops a run.
func (st *stepper) giveUpOn(p *path, node *graph.Node, cause *flow.Failure) {
	if neverBlocks(node) && p.Undoing == 0 && (node.Notify != nil || cause.Kind != flow.FailureExpression) {
		st.skip(p, nil, flow.Event{Error: cause})
	} else {
		st.raise(p, cause)
	}
}

func neverBlocks(node *graph.Node) bool { return node.Notify != nil || node.Optional }

// backoff doubles with each attempt. Up to a tenth is added, fixed by the visit
// and attempt, so that runs which failed together do not return together.
func backoff(policy graph.Retry, attempt int, visit string) (delay, jitter time.Duration) {
	delay = policy.Backoff
	for n := 1; n < attempt && 0 < delay && delay < policy.MaxBackoff; n++ {
		delay += min(delay, policy.MaxBackoff-delay)
	}
	hash := fnv.New32a()
	hash.Write([]byte(strconv.Itoa(attempt) + visit))
	return delay, delay / 1000 * time.Duration(hash.Sum32()%100)
}

// leavesDoubt reports whether an attempt that failed in this way may have had
// its effect all the same.
func leavesDoubt(f *flow.Failure) bool {
	if f.Effect != "" {
		return f.Effect == flow.EffectUnknown
	}
	return f.Kind == flow.FailureTimeout || f.Kind == flow.FailureNetwork || f.Kind == flow.FailureUnknown || f.Kind == flow.FailureResult
}

// withoutBody is for where a failure is kept many times over.
func withoutBody(f flow.Failure) flow.Failure {
	f.Body = nil
	return f
}

// failureValue has every field, so that a route can test any of them.
func failureValue(f *flow.Failure, uncertain bool) *expr.Value {
	return expr.NewValue(jsonx.Object(flow.Vars{
		"kind":      jsonx.String(string(f.Kind)),
		"message":   jsonx.String(f.Message),
		"status":    []byte(strconv.Itoa(f.Status)),
		"body":      orNull(f.Body),
		"uncertain": []byte(strconv.FormatBool(uncertain)),
	}))
}

func orNull(value []byte) []byte {
	if value == nil {
		return []byte("null")
	}
	return value
}

// Emitted is a value that an attempt passed to tasks.Emit or tasks.Progress.
type Emitted struct {
	TaskID
	Type  flow.EventType // flow.Output or flow.NodeProgress
	Value json.RawMessage
}

// Outputs records emitted values, in order. Those of an attempt that is over
// are dropped.
type Outputs []Emitted

func (outputs Outputs) take(st *stepper) error {
	for _, out := range outputs {
		if p := st.path(out.Path); p != nil && p.Dispatch == out.Dispatch {
			st.emitOn(p, flow.Event{Type: out.Type, Attempt: p.Attempt, Value: out.Value})
		}
	}
	return nil
}
