package graph

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/internal/jsonx"
)

// nodeType is how one type of node is written and compiled.
type nodeType struct {
	name    Type
	keys    []string // besides commonKeys
	compile func(*Node, fields)
}

var (
	commonKeys = []string{"type", "description", "stage"}
	callKeys   = []string{"with", "queue", "timeout", "retry", "on_error"}

	// To add a type or a field, list it here and read it in the type's function.
	nodeTypes = []nodeType{
		{Action, append([]string{"action", "set", "next", "breaker", "optional", "compensate"}, callKeys...), compileAction},
		{Condition, append([]string{"set", "next", "func"}, callKeys...), compileCondition},
		{Approval, approvalKeys, compileApproval},
		{Timer, []string{"after", "until", "calendar", "set", "next"}, compileTimer},
		{Parallel, []string{"merge", "branches", "each", "as", "branch", "limit"}, compileParallel},
		{Merge, []string{"wait", "collect", "set", "next"}, compileMerge},
		{Signal, []string{"signal", "deadline", "calendar", "set", "next"}, compileSignal},
		{Workflow, []string{"workflow", "with", "set", "next", "on_error"}, compileWorkflow},
		{Notify, []string{"channel", "to", "with", "queue", "next"}, compileNotify},
		{End, []string{"status", "output", "message"}, compileEnd},
	}
)

// What a call gets when its node does not say.
const (
	defaultQueue      = "default"
	defaultTimeout    = 30 * time.Second
	defaultAttempts   = 5
	defaultBackoff    = time.Second
	defaultMaxBackoff = 5 * time.Minute
)

// declareNode adds a node with its name and type.
func (c *compiler) declareNode(m member) {
	n := &Node{Name: m.key}
	d := &draft{node: n, at: m.at}
	n.Index = len(c.graph.Nodes)
	c.graph.Nodes, c.nodeNames = append(c.graph.Nodes, n), append(c.nodeNames, n.Name)
	c.graph.byName[n.Name], c.drafts[n] = n, d

	body := field{compiler: c, owner: d, value: m.value}
	body.with(m.name()).name("")
	if !body.is(kindObject, "an object with a type") {
		return
	}
	names := make([]string, len(nodeTypes))
	for i, t := range nodeTypes {
		names[i] = string(t.name)
	}
	typeField := body.child("type", m.value.get("type"))
	if !typeField.given() {
		body.problemAt(m.at, `missing field "type"%s`, hint("", names))
	}
	if n.Type = Type(typeField.choice(names...)); n.Type == Merge {
		n.Merge = &MergeSpec{}
	}
}

func (c *compiler) node(d *draft, v *value) {
	n, body := d.node, field{compiler: c, owner: d, value: v}
	i := slices.IndexFunc(nodeTypes, func(t nodeType) bool { return t.name == n.Type })
	if i < 0 {
		c.partial = true
		body.skip()
		for _, key := range []string{"set", "collect"} {
			body.child(key, v.get(key)).assignments(hasResult)
		}
		return
	}
	d.fields, _ = body.object(slices.Concat(commonKeys, nodeTypes[i].keys)...)
	d.fields.at = d.at
	d.fields.get("description").text()
	n.Stage = d.fields.get("stage").stage()
	nodeTypes[i].compile(n, d.fields)
}

func (f field) stage() string {
	stage, ok := f.text()
	if ok && f.stages != nil && !f.stages[stage] {
		f.problem("%q is not declared in stages%s", stage, didYouMean(f.nearest(stage, f.graph.Stages)))
	}
	return stage
}

// compileExit reads what a node does when it succeeds.
func compileExit(n *Node, o fields, visible outcome) {
	n.Set = o.get("set").assignments(visible)
	n.Next = o.get("next").route(visible)
}

func compileAction(n *Node, o fields) {
	compileCall(n, o, o.need("action"))
	n.Call.Breaker = o.get("breaker").name(":/")
	n.Optional = o.get("optional").boolean()
	if n.Optional && o.get("on_error").given() {
		o.get("optional").problem("cannot go with on_error: a failure is either routed or passed over")
	}
	if undo, ok := o.get("compensate").object("action", "with", "retry"); ok {
		n.Compensate = &CompensateSpec{Call: CallSpec{
			Action: undo.need("action").action(), Queue: n.Call.Queue, Timeout: n.Call.Timeout, Retry: undo.get("retry").retry(),
		}}
		n.Compensate.With = undo.get("with").inputOf(&n.Compensate.Call, hasResult)
	}
}

func compileCondition(n *Node, o fields) {
	o.need("next")
	if function := o.get("func"); function.given() {
		compileCall(n, o, function)
		return
	}
	o.refuse("applies only to a condition with func", callKeys...)
	compileExit(n, o, nothing)
}

func (f field) action() string {
	name := f.name(":/")
	if name == notifyAction {
		f.problem("%q is reserved for Stride's own messages: use a node of type notify, or give the action another name", notifyAction)
	}
	return name
}

func compileCall(n *Node, o fields, action field) {
	timeout := o.get("timeout")
	n.Call = &CallSpec{
		Action:  action.action(),
		Queue:   o.get("queue").queue(),
		Timeout: timeout.duration(defaultTimeout),
		Retry:   o.get("retry").retry(),
	}
	if n.Call.Timeout == 0 {
		timeout.problem("must be longer than zero")
	}
	n.With = o.get("with").inputOf(n.Call, nothing)
	compileExit(n, o, hasResult)
	n.OnError = o.get("on_error").route(hasError)
}

func (f field) queue() string {
	name, ok := f.text()
	if !ok {
		return defaultQueue
	}
	if err := CheckQueue(name); err != nil {
		f.problem("%v", err)
	}
	return name
}

// retry reads a policy. A default gives way to the bound that is written.
func (f field) retry() Retry {
	o, _ := f.object("attempts", "backoff", "max_backoff")
	backoff, ceiling := o.get("backoff"), o.get("max_backoff")
	retry := Retry{Attempts: o.get("attempts").count(defaultAttempts), Backoff: backoff.duration(defaultBackoff)}
	retry.MaxBackoff = ceiling.duration(max(defaultMaxBackoff, retry.Backoff))
	if backoff.given() && retry.MaxBackoff < retry.Backoff {
		ceiling.problem("is shorter than backoff")
	}
	retry.Backoff = min(retry.Backoff, retry.MaxBackoff)
	return retry
}

func compileParallel(n *Node, o fields) {
	n.Parallel = &ParallelSpec{Limit: o.get("limit").count(0)}
	pairMerge(n, o.need("merge"))
	switch {
	case o.get("branches").given():
		o.refuse("a parallel has either branches, or each, as and branch", "each", "as", "branch")
		n.Parallel.Branches = o.get("branches").branches()
	case o.get("each").given() || o.get("branch").given():
		n.Parallel.Each = o.need("each").checkedTemplate(checkEach)
		n.Parallel.As = o.need("as").variable()
		branch := o.need("branch")
		if n.Parallel.Branch = branch.target(); n.Parallel.Branch != nil {
			branch.owner.branches = []edge{{branch, n.Parallel.Branch}}
		}
	default:
		o.missing(`"branches" or "each"`)
		o.parent.partial = true
	}
}

func pairMerge(parallel *Node, f field) {
	merge := f.target()
	switch {
	case merge == nil:
		return
	case merge.Type == "": // already reported
	case merge.Type != Merge:
		f.problem("%q has type %s, not merge", merge.Name, merge.Type)
	case merge.Merge.Parallel != nil:
		f.problem("%q is already the merge of %q: each parallel needs its own", merge.Name, merge.Merge.Parallel.Name)
	default:
		parallel.Parallel.Merge, merge.Merge.Parallel = merge, parallel
		return
	}
	f.partial = true
	f.skip()
}

func (f field) branches() []Case {
	items := f.cases("a list of node names or {when, to}")
	if err := checkBranchCount(len(items)); err != nil {
		f.problem("%v", err)
	}
	branches := make([]Case, len(items))
	for i, item := range items {
		branches[i], _ = item.routeCase(&f.owner.branches, nothing, "when", "to")
	}
	return branches
}

func checkEach(raw json.RawMessage) error {
	items, err := jsonx.Items(raw)
	if err != nil || jsonx.Kind(raw) != "list" {
		return fmt.Errorf(`want a list, or an expression such as "${items}", got %s`, raw)
	}
	return checkBranchCount(len(items))
}

func checkBranchCount(n int) error {
	if n > MaxBranches {
		return fmt.Errorf("a parallel has at most %d branches, not %d", MaxBranches, n)
	}
	return nil
}

func compileMerge(n *Node, o fields) {
	switch wait := o.get("wait"); {
	case wait.given() && wait.value.kind == kindNumber:
		n.Merge.Wait = wait.count(0)
	case wait.given() && strings.EqualFold(wait.value.text, "any"):
		n.Merge.Wait = 1
	case wait.given() && !strings.EqualFold(wait.value.text, "all"):
		wait.problem("want all, any or a number, got %s", wait.value.json())
	}
	n.Merge.Collect = o.get("collect").assignments(nothing)
	compileExit(n, o, nothing)
}

func compileEnd(n *Node, o fields) {
	n.End = &EndSpec{
		Status:  cmp.Or(o.get("status").choice("completed", "rejected", "failed"), "completed"),
		Output:  o.get("output").template(nothing),
		Message: o.get("message").textTemplate(),
	}
}
