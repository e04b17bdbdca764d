package flow

import "github.com/stride/stride/internal/jsonx"

// Values maps names to values. In a string among them, "${expr}" is evaluated
// when the run gets there.
type Values map[string]any

// Route says where a run goes next: the first case that is true wins.
type Route []Case

// Case is one way out of a node, or one branch of a [Parallel].
type Case struct {
	When string `json:"when,omitzero"` // CEL; empty is always true
	To   string `json:"to"`
	Set  Values `json:"set,omitzero"` // assigned when the case is taken; not for branches
}

// To is the route that always goes to one node.
func To(node string) Route { return Route{Otherwise(node)} }

// When is the case that goes to a node if a CEL condition is true.
func When(condition, node string) Case { return Case{When: condition, To: node} }

// Otherwise is the case that is always true.
func Otherwise(node string) Case { return Case{To: node} }

// If is the route that chooses between two nodes by a CEL condition.
func If(condition, then, otherwise string) Route {
	return Route{When(condition, then), Otherwise(otherwise)}
}

// IfFunc is the node that chooses between two nodes by a Go function: the
// action of this name, which is given with and returns a bool.
func IfFunc(name string, with any, then, otherwise string) Condition {
	return Condition{Func: name, With: with, Next: If("result", then, otherwise)}
}

// Branches lists branches that always start. Append [When] cases for those
// that depend on a condition.
func Branches(nodes ...string) []Case {
	branches := make([]Case, len(nodes))
	for i, node := range nodes {
		branches[i].To = node
	}
	return branches
}

func (c Case) plain() bool { return c.When == "" && len(c.Set) == 0 }

// MarshalJSON writes the route as a definition does.
func (r Route) MarshalJSON() ([]byte, error) {
	if len(r) == 1 && r[0].plain() {
		return jsonx.String(r[0].To), nil
	}
	return jsonx.Encode([]Case(r))
}
