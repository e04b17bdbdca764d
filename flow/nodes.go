package flow

import (
	"cmp"
	"strings"
	"time"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Node is an [Action], [Condition], [Approval], [Timer], [Signal], [Child],
// [Notify], [Parallel], [Merge] or [End], or comes from [Call]. Their fields are
// those of a YAML definition, and a zero field is left out, so it takes its default.
// These are shared:
//
//   - Stage is the business state that the run enters at the node.
//   - Set assigns variables when the node succeeds, before Next is chosen.
//   - With no Next, a path goes to its merge, or else the run completes.
type Node interface {
	// definition returns the node's fields by their names in a definition.
	definition() Values
}

// Action runs an action on a worker. Set and Next see what it returned as
// `result`; OnError sees `error` once the attempts are used up.
type Action struct {
	Description string
	Stage       string
	Action      string
	With        any           // the action's input
	Queue       string        // "default" if empty
	Timeout     time.Duration // for each attempt; 30s if zero
	Retry       Retry
	Breaker     string // the circuit breaker to share; the action's own if empty
	Set         Values
	Next        Route
	OnError     Route // if nil, a failure raises an incident
	Optional    bool  // a failure is flagged, and makes the variables of Set null
	Compensate  *Compensation
}

func (n Action) definition() Values {
	v := newDefinition(graph.Action, n.Description, n.Stage).exit(n.Set, n.Next).call(n.With, n.Queue, n.Timeout, n.Retry, n.OnError)
	put(v, "action", n.Action)
	put(v, "breaker", n.Breaker)
	put(v, "optional", n.Optional)
	if c := n.Compensate; c != nil {
		v["compensate"] = Values{"action": c.Action}.call(c.With, "", 0, c.Retry, nil)
	}
	return v
}

// Compensation undoes an action's call when its run fails, is rejected or is
// cancelled, or when its branch is cancelled.
type Compensation struct {
	Action string
	With   any // sees the variables of that visit, and its `result`
	Retry  Retry
}

// Retry says how often a failed call is tried, and how long it waits between.
type Retry struct {
	Attempts   int           // counts the first; 5 if zero
	Backoff    time.Duration // the first wait; 1s if zero
	MaxBackoff time.Duration // 5m if zero
}

// Condition chooses a route. With Func it first calls the action of that name,
// whose boolean is `result`; the fields after Func then work as in an [Action].
type Condition struct {
	Description string
	Stage       string
	Set         Values
	Next        Route
	Func        string
	With        any
	Queue       string
	Timeout     time.Duration
	Retry       Retry
	OnError     Route
}

func (n Condition) definition() Values {
	v := newDefinition(graph.Condition, n.Description, n.Stage).exit(n.Set, n.Next).call(n.With, n.Queue, n.Timeout, n.Retry, n.OnError)
	put(v, "func", n.Func)
	return v
}

// Deadline ends the wait of an [Approval] or a [Signal], and takes the route To
// instead. With the zero value the wait has no end.
type Deadline struct {
	After     time.Duration
	AfterExpr string // such as "${days}d"; overrides After
	To        Route
}

// Signal waits for a signal, or takes one that was sent early. Set and Next see
// its body as `result`.
type Signal struct {
	Description string
	Stage       string
	Signal      string // the node's name if empty
	Deadline    Deadline
	Calendar    string // names the [Calendar] on which the deadline counts
	Set         Values
	Next        Route
}

func (n Signal) definition() Values {
	v := newDefinition(graph.Signal, n.Description, n.Stage).exit(n.Set, n.Next).deadline(n.Deadline)
	put(v, "signal", n.Signal)
	put(v, "calendar", n.Calendar)
	return v
}

// Child runs another workflow and waits for it; in YAML its type is `workflow`.
// Set and Next see the child's output as `result`.
type Child struct {
	Description string
	Stage       string
	Workflow    string
	With        any // the child's input: an object, or an expression that gives one
	Set         Values
	Next        Route
	OnError     Route // for a child that does not complete; if nil, that raises an incident
}

func (n Child) definition() Values {
	v := newDefinition(graph.Workflow, n.Description, n.Stage).exit(n.Set, n.Next)
	put(v, "workflow", n.Workflow)
	put(v, "with", n.With)
	putList(v, "on_error", n.OnError)
	return v
}

// Timer waits. Give it one of After, Until, AfterExpr and UntilExpr.
type Timer struct {
	Description string
	Stage       string
	After       time.Duration
	Until       time.Time
	AfterExpr   string // such as "${days}d"; overrides After
	UntilExpr   string // such as "${due}"; overrides Until
	Calendar    string // names the [Calendar] on which After counts
	Set         Values
	Next        Route
}

func (n Timer) definition() Values {
	v := newDefinition(graph.Timer, n.Description, n.Stage).exit(n.Set, n.Next)
	putDuration(v, "after", n.After, n.AfterExpr)
	put(v, "calendar", n.Calendar)
	put(v, "until", n.Until)
	put(v, "until", n.UntilExpr)
	return v
}

// Parallel starts every true one of Branches, or else Branch once for each item
// of Each, which it sees as the variable As.
type Parallel struct {
	Description string
	Stage       string
	Merge       string // the node at which the branches meet
	Branches    []Case
	Each        any // a list, or an expression such as "${items}"
	As          string
	Branch      string
	Limit       int // branches at a time; all of them if zero
}

func (n Parallel) definition() Values {
	v := newDefinition(graph.Parallel, n.Description, n.Stage)
	put(v, "merge", n.Merge)
	putList(v, "branches", branchList(n.Branches))
	put(v, "each", n.Each)
	put(v, "as", n.As)
	put(v, "branch", n.Branch)
	put(v, "limit", n.Limit)
	return v
}

// branchList writes a branch that always starts as a bare name.
type branchList []Case

func (l branchList) MarshalJSON() ([]byte, error) {
	items := make([]any, len(l))
	for i, branch := range l {
		if items[i] = branch; branch.plain() {
			items[i] = branch.To
		}
	}
	return jsonx.Encode(items)
}

// Merge is where the branches of a [Parallel] meet.
type Merge struct {
	Description string
	Stage       string
	Wait        int    // branches to wait for, before the rest are cancelled; all if zero
	Collect     Values // each variable becomes a list, with one value a branch
	Set         Values
	Next        Route
}

func (n Merge) definition() Values {
	v := newDefinition(graph.Merge, n.Description, n.Stage).exit(n.Set, n.Next)
	put(v, "wait", n.Wait)
	if len(n.Collect) > 0 {
		v["collect"] = n.Collect
	}
	return v
}

// End ends the run.
type End struct {
	Description string
	Stage       string
	Status      Status // completed, rejected or failed; completed if empty
	Output      any    // the run's variables if nil
	Message     string
}

func (n End) definition() Values {
	v := newDefinition(graph.End, n.Description, n.Stage)
	put(v, "status", n.Status)
	put(v, "output", n.Output)
	put(v, "message", n.Message)
	return v
}

func newDefinition(nodeType graph.Type, description, stage string) Values {
	v := Values{"type": nodeType}
	put(v, "description", description)
	put(v, "stage", stage)
	return v
}

func (v Values) exit(set Values, next Route) Values {
	if len(set) > 0 {
		v["set"] = set
	}
	putList(v, "next", next)
	return v
}

func (v Values) call(with any, queue string, timeout time.Duration, retry Retry, onError Route) Values {
	put(v, "with", with)
	put(v, "queue", queue)
	put(v, "timeout", formatDuration(timeout))
	putList(v, "on_error", onError)
	if retry != (Retry{}) {
		policy := Values{}
		put(policy, "attempts", retry.Attempts)
		put(policy, "backoff", formatDuration(retry.Backoff))
		put(policy, "max_backoff", formatDuration(retry.MaxBackoff))
		v["retry"] = policy
	}
	return v
}

func (v Values) deadline(d Deadline) Values {
	fields := Values{}
	putDuration(fields, "after", d.After, d.AfterExpr)
	putList(fields, "to", d.To)
	if len(fields) > 0 {
		v["deadline"] = fields
	}
	return v
}

// put sets a field unless the value is zero.
func put[T comparable](v Values, key string, value T) {
	var zero T
	if value != zero {
		v[key] = value
	}
}

func putList[L ~[]E, E any](v Values, key string, list L) {
	if list != nil {
		v[key] = list
	}
}

// putDuration sets a field to the expression, or with none to the duration.
func putDuration(v Values, key string, d time.Duration, expression string) {
	put(v, key, cmp.Or(expression, formatDuration(d)))
}

// formatDuration writes 2h for 2h0m0s, and nothing for zero.
func formatDuration(d time.Duration) string {
	switch text := d.String(); {
	case d == 0:
		return ""
	case d%time.Hour == 0:
		return strings.TrimSuffix(text, "0m0s")
	case d%time.Minute == 0:
		return strings.TrimSuffix(text, "0s")
	default:
		return text
	}
}
