// Package graph reads a workflow definition, checks it, and compiles it to the
// form that the superstep runs. A Graph is immutable and safe to share.
package graph

import (
	"encoding/json"
	"time"

	"github.com/stride/stride/internal/definition/expr"
)

// Graph is a checked, compiled definition.
type Graph struct {
	Name   string
	Input  *Schema // nil accepts any object
	Stages []string
	Start  Route
	Nodes  []*Node // in the order of the definition

	Schedule *Schedule   // nil when absent
	OnEnd    *NotifySpec // nil when absent

	Source     []byte          // the text as given, in UTF-8
	Definition json.RawMessage // the same as compact JSON, with anchors expanded
	Digest     string          // equal for definitions that differ only in layout or key order

	// Unpublishable holds the problems of a definition that only an earlier release accepted.
	Unpublishable []Problem

	byName    map[string]*Node
	protected map[string]bool // variables that an input can supply only if its schema names them
}

// Node returns the node with this name, or nil.
func (g *Graph) Node(name string) *Node { return g.byName[name] }

// Sealed is embedded in a flow.Workflow. It hides the graph from users.
type Sealed struct{ graph *Graph }

// Seal wraps a graph.
func Seal(g *Graph) Sealed { return Sealed{g} }

func (s Sealed) unseal() *Graph { return s.graph }

// Of returns the graph of a *flow.Workflow.
func Of(workflow interface{ unseal() *Graph }) *Graph { return workflow.unseal() }

// Type is a node's `type`.
type Type string

// The node types.
const (
	Action    Type = "action"
	Condition Type = "condition"
	Approval  Type = "approval"
	Timer     Type = "timer"
	Parallel  Type = "parallel"
	Merge     Type = "merge"
	End       Type = "end"
	Signal    Type = "signal"
	Workflow  Type = "workflow"
	Notify    Type = "notify"
)

// Node is one node. Of the pointers to specs, only those of its type are set.
type Node struct {
	Name  string
	Index int // in Graph.Nodes
	Type  Type
	Stage string
	// Block is the parallel node in whose branches this node runs, or nil at
	// the top level. A parallel and its merge have the same Block; an end has none.
	Block *Node

	With    *expr.Template // nil when absent
	Set     []Assignment
	Next    Route
	OnError Route

	Signal   string    // the name that a signal node waits for
	Workflow string    // the name of a workflow node's child
	Deadline *Deadline // of an approval or a signal; nil when absent
	Calendar *Calendar // on which its durations count; nil is the clock

	Call       *CallSpec // an action, a notify, or a condition with `func`
	Notify     *NotifySpec
	Optional   bool            // of an action: its failure is flagged, and stops nothing
	Compensate *CompensateSpec // of an action; nil when absent
	Approval   *ApprovalSpec
	Timer      *TimerSpec
	Parallel   *ParallelSpec
	Merge      *MergeSpec
	End        *EndSpec
}

// Actions names what the node calls, its compensation included.
func (n *Node) Actions() (names []string) {
	if n.Call != nil {
		names = append(names, n.Call.Action)
	}
	if n.Compensate != nil {
		names = append(names, n.Compensate.Call.Action)
	}
	return names
}

// Route lists cases, of which the first true one wins. It is nil when absent.
type Route []Case

// Case is one way out of a node, or one branch of a parallel.
type Case struct {
	When *expr.Condition // nil is always true
	To   *Node
	Set  []Assignment
}

// Assignment gives a variable a value. Lists of them are sorted by name.
type Assignment struct {
	Name  string
	Value *expr.Template
}

// CallSpec says how a worker runs a node, with defaults filled in.
type CallSpec struct {
	Action  string
	Queue   string // without the "stride." prefix
	Breaker string // empty leaves the choice to the action
	Timeout time.Duration
	Retry   Retry
	// Keys is the call's `with` as the definition writes it, with null for every
	// value that is no object or list. It is empty if there is no key to check.
	Keys string
}

// CompensateSpec undoes an action, on its queue and with its timeout.
type CompensateSpec struct {
	Call CallSpec
	With *expr.Template // nil when absent
}

// Retry is a retry policy. Attempts counts the first one.
type Retry struct {
	Attempts   int
	Backoff    time.Duration
	MaxBackoff time.Duration
}

// ApprovalSpec is an approval node's own fields.
type ApprovalSpec struct {
	Assignees *expr.Template // its value is read by ParseAssignees
	Title     *expr.Template // nil when absent
	AllowSelf bool
	OnReject  Route
	OnReturn  Route

	Rule     string // any, all, sequential or quorum
	Quorum   int
	Form     *Schema // nil when absent
	FormJSON json.RawMessage

	Channel     string         // empty sends nothing
	CC          *expr.Template // as Assignees; nil when absent
	RemindEvery *expr.Template // a duration; nil when absent
	Escalate    []Escalation
}

// Escalation is one rung of a ladder. After counts from the request.
type Escalation struct {
	After     *expr.Template
	Assignees *expr.Template
}

// NotifySpec says what a notify node, or a workflow's on_end, sends.
type NotifySpec struct {
	Channel string
	To      *expr.Template // text or a list of texts; nil when absent
	With    *expr.Template // nil when absent
}

// TimerSpec has either After, whose value is read by ParseDuration, or Until,
// whose value is read by ParseTime.
type TimerSpec struct {
	After *expr.Template
	Until *expr.Template
}

// ParallelSpec has either Branches, or Each with As and Branch.
type ParallelSpec struct {
	Merge    *Node
	Branches []Case
	Each     *expr.Template
	As       string
	Branch   *Node
	Limit    int // branches at a time; 0 is all of them
}

// MergeSpec is a merge node's own fields.
type MergeSpec struct {
	Parallel *Node
	Wait     int // branches to wait for; 0 is all of them
	Collect  []Assignment
}

// EndSpec is an end node's own fields.
type EndSpec struct {
	Status  string         // completed, rejected or failed
	Output  *expr.Template // nil: the run's variables
	Message *expr.Template // nil when absent
}

// Deadline ends a wait. The value of After is read by ParseDuration.
type Deadline struct {
	After *expr.Template
	To    Route
}
