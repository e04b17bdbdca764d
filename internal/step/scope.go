package step

import (
	"encoding/json"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// scope is what a node's expressions see.
type scope struct {
	state         *State
	path          *path
	set           flow.Vars // assigned by this node, and not yet recorded
	result, error *expr.Value
}

// scope is good until the step ends.
func (st *stepper) scope(p *path) *scope {
	st.scopes = append(st.scopes, scope{state: st.State, path: p})
	return &st.scopes[len(st.scopes)-1]
}

// Lookup implements expr.Scope.
func (sc *scope) Lookup(name string) *expr.Value {
	switch name {
	case "result":
		return sc.result
	case "error":
		return sc.error
	case "run":
		return expr.NewValue(jsonx.Object(flow.Vars{
			"id":      jsonx.String(sc.state.ID),
			"starter": jsonx.String(sc.state.Starter),
		}))
	}
	if value, ok := sc.set[name]; ok {
		return expr.NewValue(value)
	}
	return sc.state.lookup(sc.path, name)
}

func badExpression(field string, err error) *flow.Failure {
	return &flow.Failure{Kind: flow.FailureExpression, Message: field + ": " + err.Error()}
}

// eval gives nil for a field that is absent.
func (sc *scope) eval(field string, t *expr.Template) (json.RawMessage, *flow.Failure) {
	if t == nil {
		return nil, nil
	}
	value, err := t.Eval(sc)
	if err != nil {
		return nil, badExpression(field, err)
	}
	return value, nil
}

func (sc *scope) text(field string, t *expr.Template) (string, *flow.Failure) {
	value, failure := sc.eval(field, t)
	if value == nil {
		return "", failure
	}
	return jsonx.Text(value), nil
}

// assign adds to sc.set. All of the values are computed first, so that their
// order does not matter.
func (sc *scope) assign(field string, assignments []graph.Assignment) *flow.Failure {
	if len(assignments) == 0 {
		return nil
	}
	set := make(flow.Vars, len(assignments))
	for _, a := range assignments {
		value, err := a.Value.Eval(sc)
		if err != nil {
			return badExpression(field+": "+a.Name, err)
		}
		set[a.Name] = value
	}
	for name, value := range sc.set {
		if set[name] == nil {
			set[name] = value
		}
	}
	sc.set = set
	return nil
}

func (sc *scope) holds(field string, c *graph.Case) (bool, *flow.Failure) {
	if c.When == nil {
		return true, nil
	}
	ok, err := c.When.Holds(sc)
	if err != nil {
		return false, badExpression(field, err)
	}
	return ok, nil
}

// choose returns the target of the first true case, and assigns that case's
// variables. An error is never taken for false.
func (sc *scope) choose(field string, route graph.Route) (string, *flow.Failure) {
	for i := range route {
		ok, failure := sc.holds(field, &route[i])
		if failure != nil {
			return "", failure
		}
		if ok {
			return route[i].To.Name, sc.assign(field, route[i].Set)
		}
	}
	return "", &flow.Failure{Kind: flow.FailureNoRoute, Message: field + ": no case is true"}
}

func (sc *scope) checkSize() *flow.Failure {
	if len(sc.set) == 0 || sc.state.bytesAfter(sc.path, sc.set) <= maxVarBytes {
		return nil
	}
	return &flow.Failure{
		Kind:    flow.FailureLimit,
		Message: fmt.Sprintf("the variables would pass the limit of %d MiB", maxVarBytes>>20),
	}
}
