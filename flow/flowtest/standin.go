package flowtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/tasks"
)

// Call is one attempt at an action, whether a stand-in or a handler answered it.
type Call struct {
	tasks.Execution
	Action string
	Input  json.RawMessage // the node's `with`
	Key    string          // tasks.IdempotencyKey
}

// Target selects calls, in the run and its children.
type Target struct{ kind, name string }

// Action selects the calls of an action.
func Action(name string) Target { return Target{"action", name} }

// Node selects the calls of a node, its compensation included. Its stand-in takes
// precedence over its action's.
func Node(name string) Target { return Target{"node", name} }

func (t Target) selects(node, action string) bool { return t == Node(node) || t == Action(action) }

func (t Target) String() string { return fmt.Sprintf("%s %q", t.kind, t.name) }

type standIn struct {
	Target
	answer func(context.Context, Call) (any, error)
}

// Does stands in for the calls with a function. Of two stand-ins for one target,
// the later counts.
func (t Target) Does(answer func(ctx context.Context, c Call) (any, error)) Option {
	return func(s *setup) { s.standIns = append(s.standIns, &standIn{t, answer}) }
}

// Returns stands in for the calls with a fixed result.
func (t Target) Returns(result any) Option {
	return t.Does(func(context.Context, Call) (any, error) { return result, nil })
}

// Fails makes every attempt fail.
func (t Target) Fails(err error) Option {
	return t.Does(func(context.Context, Call) (any, error) { return nil, err })
}

// Calls returns the calls that have been made, in order. `echo` makes none.
func (r *Run) Calls(target Target) []Call {
	r.script.mu.Lock()
	defer r.script.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.script.calls), func(c Call) bool { return !target.selects(c.Node, c.Action) })
}

// script answers and records the calls of one test's runs.
type script struct {
	standIns []*standIn

	mu      sync.Mutex
	calls   []Call
	missing error
}

// delivers takes the notifications of a test that has nothing else for them.
var delivers = tasks.Define[json.RawMessage, struct{}](flow.NotifyAction).Handle(
	func(context.Context, json.RawMessage) (struct{}, error) { return struct{}{}, nil })

// actions returns a handler for each action that the workflows call.
func (s *script) actions(workflows []*flow.Workflow, given []tasks.Handler) (handlers []tasks.Handler, _ error) {
	var calls []Call // only their nodes and actions
	for _, w := range workflows {
		if w == nil {
			return nil, errors.New("a workflow is nil")
		}
		for _, node := range graph.Of(w).Nodes {
			for _, action := range slices.DeleteFunc(node.Actions(), exec.Instant) {
				calls = append(calls, Call{Execution: tasks.Execution{Node: node.Name}, Action: action})
			}
		}
	}
	for _, standIn := range s.standIns {
		fits := func(c Call) bool { return standIn.selects(c.Node, c.Action) }
		if standIn.Target != Action(flow.NotifyAction) && !slices.ContainsFunc(calls, fits) {
			return nil, fmt.Errorf("the stand-in for %v fits no node that calls an action, other than echo", standIn.Target)
		}
	}
	handlers = []tasks.Handler{s.handler(flow.NotifyAction, codeOf(flow.NotifyAction, append([]tasks.Handler{delivers}, given...)))}
	offered := map[string]bool{flow.NotifyAction: true}
	for _, c := range calls {
		if name := c.Action; !offered[name] {
			offered[name] = true
			handlers = append(handlers, s.handler(name, codeOf(name, given)))
		}
	}
	return handlers, nil
}

// codeOf returns the code of the last handler of this name, or nil.
func codeOf(action string, handlers []tasks.Handler) call.Func {
	for _, handler := range slices.Backward(handlers) {
		switch spec := call.SpecOf(handler); {
		case spec.Name != action:
		case spec.Object != nil:
			return spec.Object.Run
		case spec.PerRun != nil:
			return call.NewObject(spec.PerRun()).Run
		default:
			return spec.Run
		}
	}
	return nil
}

func (s *script) handler(action string, code call.Func) tasks.Handler {
	return tasks.Define[json.RawMessage, any](action).Handle(func(ctx context.Context, input json.RawMessage) (any, error) {
		c := Call{Execution: tasks.Info(ctx), Action: action, Input: input, Key: tasks.IdempotencyKey(ctx)}
		s.record(c)
		if standIn := s.standInFor(c); standIn != nil {
			return standIn.answer(ctx, c)
		}
		if code != nil {
			return code(ctx, input)
		}
		return nil, s.miss(c)
	})
}

func (s *script) standInFor(c Call) *standIn {
	for _, target := range []Target{Node(c.Node), Action(c.Action)} {
		for _, standIn := range slices.Backward(s.standIns) {
			if standIn.Target == target {
				return standIn
			}
		}
	}
	return nil
}

func (s *script) record(c Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, c)
}

// miss notes a call that nothing answers, so that no on_error route can hide it.
func (s *script) miss(c Call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.missing == nil {
		s.missing = fmt.Errorf("node %q called action %q, which has no stand-in or handler: "+
			"give Start flowtest.Action(%[2]q).Returns(...) or flowtest.Handlers(...)", c.Node, c.Action)
	}
	return call.Permanent(flow.FailureUnknown, s.missing)
}

func (s *script) unanswered() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.missing
}
