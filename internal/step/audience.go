package step

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Audience cuts a run down to what one person may read of it. Everyone involved
// gets the route and the decisions. Those whom an approval asks or copies in get
// its title and `with`, or the input if it has none. The requester gets the input
// and an explicit output.
//
// Each view is built from the fields that are known to hold no variable, so a
// new field is hidden until it is added here.
type Audience struct {
	graph     *graph.Graph
	seq       int
	requester bool
	output    json.RawMessage // the end node's, if it has one
	shown     map[int]bool    // the approvals that the person may read, and whether each shows the input
	inputs    inputs
}

// hiddenFailure stands for a failure's message, which may quote variables or a reply.
const hiddenFailure = "an operator can see the details"

// Audience returns a person's view of the run. requester says that its input is
// theirs. The state was opened with every record.
func (s *State) Audience(g *graph.Graph, who Who, requester bool) (a *Audience, err error) {
	defer s.guard(&err)
	a = &Audience{graph: g, seq: s.Seq, requester: requester, shown: map[int]bool{}}
	if value := s.vars.get(s.stored, outputKey); value != nil {
		a.output = value.JSON()
	}
	for approval := range s.storedApprovals() {
		if approval.shows(s.Starter, who) {
			node := g.Node(approval.Node)
			a.shown[approval.Seq] = approval.With == nil && (node == nil || node.With == nil)
		}
	}
	return a, nil
}

// shows reports whether someone may read what an approval asks.
func (a *approval) shows(starter string, who Who) bool {
	if a.barsSelf(starter, User(who.Name)) { // being in the group that is asked makes no approver of them
		return slices.ContainsFunc(a.CC, who.matches)
	}
	return a.concerns(who)
}

// concerns is involves, and for a proxy what waits for their principal, but not that person's past.
func (a *approval) concerns(who Who) bool {
	return a.involves(who.Actor) || a.Status == flow.ApprovalOpen && a.known(who)
}

// Seq is that of the last event which the view knows of.
func (a *Audience) Seq() int { return a.seq }

// IsRequester reports whether the run's input is the person's own.
func (a *Audience) IsRequester() bool { return a.requester }

// NeedsInput reports whether the person may read some input, which TakeEvent must then be given.
func (a *Audience) NeedsInput() bool {
	return a.requester || slices.Contains(slices.Collect(maps.Values(a.shown)), true)
}

// TakeEvent learns of the run's inputs from its history, in order.
func (a *Audience) TakeEvent(e *flow.Event) { a.inputs.take(e) }

// input is the one that held at an event, or nil if the person may not read it.
func (a *Audience) input(seq int) flow.Vars {
	round := a.inputs.at(seq)
	if round == nil {
		return nil
	}
	if a.requester {
		return round.vars
	}
	for approval, showsInput := range a.shown {
		if showsInput && a.inputs.at(approval) == round {
			return round.vars
		}
	}
	return nil
}

// Overwritten returns the values of the requester's input that are not the run's variables any more.
func (a *Audience) Overwritten(current flow.Vars) flow.Vars {
	vars := flow.Vars{}
	for name, value := range a.input(a.seq) {
		if a.requester && !jsonx.Equal(value, orNull(current[name])) {
			vars[name] = value
		}
	}
	return vars
}

// Run has the input for its variables.
func (a *Audience) Run(whole flow.Run) flow.Run {
	run := flow.Run{
		RunSummary: PublicSummary(a.graph, whole.RunSummary), Seq: whole.Seq, Returns: whole.Returns, Children: whole.Children,
		Vars: flow.Vars{}, WaitingOn: []flow.Wait{}, Incidents: []flow.Incident{},
	}
	maps.Copy(run.Vars, a.input(whole.Seq))
	if a.requester && whole.Status.Final() {
		run.Output = a.output
	}
	for _, w := range whole.WaitingOn {
		wait := flow.Wait{
			Kind: w.Kind, Node: w.Node, Branch: w.Branch, ID: w.ID, Signal: w.Signal, Compensation: w.Compensation,
			Queue: w.Queue, Running: w.Running, Since: w.Since, Until: w.Until,
		}
		if w.Kind == flow.WaitResubmit {
			wait.Reason = w.Reason
		}
		run.WaitingOn = append(run.WaitingOn, wait)
	}
	for _, i := range whole.Incidents {
		run.Incidents = append(run.Incidents, flow.Incident{ID: i.ID, Node: i.Node, Branch: i.Branch, Failure: publicFailure(i.Kind), At: i.At})
	}
	for _, f := range whole.Flags {
		run.Flags = append(run.Flags, flow.Flag{Node: f.Node, Failure: publicFailure(f.Kind), At: f.At})
	}
	return run
}

func publicFailure(kind flow.FailureKind) flow.Failure {
	return flow.Failure{Kind: kind, Message: hiddenFailure}
}

// Approval has the input for its `with` if the node has none.
func (a *Audience) Approval(task flow.ApprovalTask) flow.ApprovalTask {
	_, seq, _ := SplitApprovalID(task.ID)
	task.Request = a.request(seq, task.Node, task.Request)
	if _, shown := a.shown[seq]; !shown {
		task.Votes = slices.Clone(task.Votes)
		for i := range task.Votes {
			task.Votes[i].Data, task.Votes[i].Saw = nil, nil
		}
	}
	return task
}

func (a *Audience) request(seq int, node string, r flow.Request) flow.Request {
	switch showsInput, shown := a.shown[seq]; {
	case !shown:
		if n := a.graph.Node(node); n == nil || n.Approval == nil || !isConstant(n.Approval.Title, r.Title) {
			r.Title = node
		}
		r.With = nil
	case showsInput:
		if input := a.input(seq); len(input) > 0 {
			r.With = jsonx.Object(input)
		}
	}
	return r
}

// Event keeps every event, so that a history has no gap.
func (a *Audience) Event(whole *flow.Event) flow.Event {
	e := flow.Event{
		Seq: whole.Seq, At: whole.At, Superstep: whole.Superstep, Type: whole.Type, Node: whole.Node, Branch: whole.Branch,
		Attempt: whole.Attempt, ID: whole.ID, Version: whole.Version, Actor: whole.Actor, Decision: whole.Decision,
		Comment: whole.Comment, To: whole.To, Stage: whole.Stage, Status: whole.Status, Due: whole.Due,
	}
	if whole.Error != nil {
		e.Error = new(publicFailure(whole.Error.Kind))
	}
	if f := whole.Fork; f != nil {
		e.Fork = &flow.Fork{Branches: f.Branches, Branch: f.Branch, As: f.As, Limit: f.Limit}
	}
	if whole.Change != nil {
		_, seq, _ := SplitApprovalID(whole.ID)
		e.Change = new(*whole.Change)
		if _, shown := a.shown[seq]; shown {
			e.Value = whole.Value
		} else {
			e.Change.Saw = nil
		}
	}
	switch whole.Type {
	case flow.RunStarted:
		o := whole.Run
		e.Run = &flow.Origin{
			ID: o.ID, Workflow: o.Workflow, Version: o.Version, Digest: o.Digest, Engine: o.Engine,
			Parent: o.Parent, ParentBranch: o.ParentBranch, ForkOf: o.ForkOf,
		}
		e.Set = a.input(e.Seq)
	case flow.RunResubmitted:
		e.Set = a.input(e.Seq)
	case flow.RunClosing, flow.RunEnded:
		if e.Message = publicMessage(a.graph, whole.Status, whole.Message); a.requester {
			e.Value = whole.Value
		}
	case flow.ApprovalRequested:
		e.Approval = new(a.request(e.Seq, e.Node, *whole.Approval))
	case flow.CompensationArmed, flow.CompensationExpected:
		e.ID = "" // an idempotency key, against which a guess at the input could be checked
	case flow.SignalReceived:
		e.Name, e.ID = whole.Name, "" // the sender's key
	case flow.SignalAwaited, flow.SignalTaken, flow.NodeStarted:
		e.Name = whole.Name
	}
	return e
}

// PublicSummary leaves out a message that may hold variables.
func PublicSummary(g *graph.Graph, run flow.RunSummary) flow.RunSummary {
	run.Message = publicMessage(g, run.Status, run.Message)
	return run
}

// publicMessage gives a run's last message unless an end node may have computed it.
func publicMessage(g *graph.Graph, status flow.Status, message string) string {
	computed := false
	for _, n := range g.Nodes {
		if n.End == nil || n.End.Message == nil || flow.Status(n.End.Status) != status {
			continue
		}
		if isConstant(n.End.Message, message) {
			return message
		}
		_, constant := n.End.Message.Constant()
		computed = computed || !constant
	}
	if computed {
		return ""
	}
	return message
}

// isConstant reports whether a text stands as it is in the definition, which anyone may read.
func isConstant(t *expr.Template, text string) bool {
	if t == nil {
		return false
	}
	value, constant := t.Constant()
	return constant && jsonx.Text(value) == text
}

// privateAtEnd is the Private of on_end's notification.
func (st *stepper) privateAtEnd(end *flow.Event) (fields []string) {
	if end.Comment == "" && publicMessage(st.graph, end.Status, end.Message) != end.Message {
		fields = append(fields, "comment")
	}
	if st.graph.OnEnd.With == nil && (end.Value == nil || st.Parent != "") {
		fields = append(fields, "data")
	}
	return fields
}
