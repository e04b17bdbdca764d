package rehearsal

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

// Outcome says how every visit to a node goes.
type Outcome string

// The outcomes. With none, a node succeeds.
const (
	Approve  Outcome = "approve"
	Reject   Outcome = "reject"
	Fail     Outcome = "fail"     // a call or a child
	Deadline Outcome = "deadline" // no decision or signal comes
)

func (o Outcome) fits(n *graph.Node) bool {
	switch o {
	case Approve, Reject:
		return n.Approval != nil
	case Fail:
		return n.Call != nil || n.Workflow != ""
	default:
		return o == Deadline && n.Deadline != nil
	}
}

// standIns play all that is outside a run.
type standIns struct {
	Scenario
	graph       *graph.Graph
	definitions map[string]json.RawMessage // of the nodes
}

func newStandIns(g *graph.Graph, scenario Scenario) (s standIns, err error) {
	for _, name := range slices.Sorted(maps.Keys(scenario.Results)) {
		if g.Node(name) == nil {
			return s, fmt.Errorf("%w results: there is no node %.100q", flow.ErrInvalid, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(scenario.Outcomes)) {
		if node := g.Node(name); node == nil || !scenario.Outcomes[name].fits(node) {
			return s, fmt.Errorf("%w outcomes: there is no node %.100q that can end in %.20q; approve and reject are for approvals, "+
				"fail for calls and children, and deadline for nodes that have one", flow.ErrInvalid, name, scenario.Outcomes[name])
		}
	}
	s = standIns{Scenario: scenario, graph: g}
	s.definitions, err = jsonx.Members(jsonx.Member(g.Definition, "nodes"))
	return s, err
}

func (s *standIns) report(t *step.Task) step.Report {
	r := step.Report{TaskID: t.TaskID, Node: t.Node}
	if t.Child != nil {
		r.Child = t.Child.ID
	}
	switch {
	case t.Call == nil && t.Child == nil:
	case t.Notice || t.Undoes:
		r.Result = []byte("{}")
	case s.Outcomes[t.Node] == Fail:
		r.Failure, r.Permanent = &flow.Failure{Kind: flow.FailureError, Message: "it was told to fail"}, true
		if t.Child != nil {
			r.Failure.Kind = flow.FailureFailed
		}
	case t.Call != nil && exec.Instant(t.Call.Action) && t.Call.With != nil:
		r.Result = t.Call.With
	default:
		r.Result = s.result(s.graph.Node(t.Node))
	}
	return r
}

// answer is nil for a wait that only time can end.
func (s *standIns) answer(state *step.State, wait *flow.Wait) step.Input {
	switch {
	case s.Outcomes[wait.Node] == Deadline:
		return nil
	case wait.Kind == flow.WaitSignal:
		return step.Signal{Name: wait.Signal, Body: s.result(s.graph.Node(wait.Node))}
	case wait.Kind != flow.WaitApproval:
		return nil
	}
	_, seq, _ := step.SplitApprovalID(wait.ID)
	approval, _ := state.Approval(seq) // the state is in memory, and has just named it
	open := slices.IndexFunc(approval.Seats, func(seat flow.Seat) bool { return seat.Status == flow.SeatOpen })
	if open < 0 {
		return nil
	}
	vote := step.Decide{Approval: seq, Verdict: flow.Approve, Who: step.Who{Actor: occupant(&approval.Seats[open])}, Data: s.Results[wait.Node]}
	if s.Outcomes[wait.Node] == Reject {
		vote.Verdict = flow.Reject
	}
	if vote.Data == nil && approval.Form != nil {
		vote.Data = example(approval.Form)
	}
	return vote
}

// occupant names a group's member after the seat, as one person fills only one.
func occupant(seat *flow.Seat) flow.Actor {
	kind, name, _ := strings.Cut(seat.Assignee, ":")
	if kind == "user" {
		return flow.Actor{Name: name}
	}
	return flow.Actor{Name: fmt.Sprintf("member %d of %s", seat.ID, name), Groups: []string{name}}
}

// example is a value that fits a simple JSON Schema.
func example(schema json.RawMessage) json.RawMessage {
	keywords, _ := jsonx.Members(schema) // `true` has none
	if choices, _ := jsonx.Items(keywords["enum"]); len(choices) > 0 && keywords["default"] == nil {
		return choices[0]
	}
	for _, keyword := range []string{"default", "const", "minimum"} {
		if value := keywords[keyword]; value != nil {
			return value
		}
	}
	if plain, ok := map[string]string{"string": `"example"`, "number": "1", "integer": "1", "boolean": "true", "array": "[]"}[jsonx.Text(keywords["type"])]; ok {
		return []byte(plain)
	}
	properties, _ := jsonx.Members(keywords["properties"])
	for name, property := range properties {
		properties[name] = example(property)
	}
	return jsonx.Object(properties)
}

// readsResult finds result.a.b, and the bracket that makes b a method.
var readsResult = regexp.MustCompile(`\bresult((?:\.[A-Za-z_]\w*){1,16})(\()?`)

// result has, unless the scenario gives one, a placeholder wherever the node reads it.
func (s *standIns) result(n *graph.Node) json.RawMessage {
	if given := s.Results[n.Name]; given != nil {
		return given
	}
	if n.Type == graph.Condition {
		return []byte("true")
	}
	root := placeholder{}
	for _, read := range readsResult.FindAllStringSubmatch(string(s.definitions[n.Name]), -1) {
		path, at := strings.Split(read[1], ".")[1:], root
		for _, name := range path[:len(path)-len(read[2])] {
			if at[name] == nil {
				at[name] = placeholder{}
			}
			at = at[name]
		}
	}
	members := root.members(n.Name)
	if n.Call != nil && n.Call.Action == "http" {
		members["status"] = []byte("200")
	}
	return jsonx.Object(members)
}

type placeholder map[string]placeholder

func (p placeholder) members(path string) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	for name, inner := range p {
		if members[name] = jsonx.String("(" + path + "." + name + ")"); len(inner) > 0 {
			members[name] = jsonx.Object(inner.members(path + "." + name))
		}
	}
	return members
}
