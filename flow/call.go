package flow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/gotype"
	"github.com/stride/stride/internal/definition/graph"
)

// TypedAction is an action whose Go types are known. tasks.Define and
// tasks.DefineCondition make one.
type TypedAction interface {
	Name() string
	Types() (in, out reflect.Type)
}

// Call is an [Action] or a [Condition] that calls a typed action, whose name it fills
// in. [Builder.Build] then refuses a key of With that the action's input type lacks,
// and a field of `result` that its output type lacks. It does not check what a map's
// keys, an `any` or a type's own marshaler may hold, or a field that is read through
// has() or `.?`.
//
// A result that comes from a callback must have the fields of the output type too,
// unless that is struct{}.
func Call[N Action | Condition](action TypedAction, node N) Node {
	return typedCall{action, any(node).(Node)}
}

type typedCall struct {
	action TypedAction
	node   Node
}

// nameField is the field of the definition that names the action.
func (c typedCall) nameField() string {
	if _, ok := c.node.(Condition); ok {
		return "func"
	}
	return "action"
}

func (c typedCall) definition() Values {
	v := c.node.definition()
	if _, named := v[c.nameField()]; !named && c.action != nil {
		v[c.nameField()] = c.action.Name()
	}
	return v
}

// check compares the compiled node with the action's types.
func (c typedCall) check(node *graph.Node) (problems []Problem) {
	refuse := func(format string, args ...any) {
		if p := (Problem{Node: node.Name, Message: fmt.Sprintf(format, args...)}); !slices.Contains(problems, p) {
			problems = append(problems, p)
		}
	}
	switch {
	case c.action == nil:
		refuse("Call is given a nil action")
		return problems
	case node.Call == nil:
		refuse("Call is given an action with no name")
		return problems
	case node.Call.Action != c.action.Name():
		refuse("%s: it is %q, but Call is given %q: leave the field empty", c.nameField(), node.Call.Action, c.action.Name())
		return problems
	}
	in, out := c.action.Types()
	for _, u := range gotype.UnknownKeys(in, []byte(node.Call.Keys)) {
		refuse("with: %q is no field of %s%s", strings.Join(u.Path, "."), in, graph.Hint(u.Key(), u.Fields))
	}
	if out == reflect.TypeFor[struct{}]() { // says nothing of what a callback sends
		return problems
	}
	for _, use := range usesOfResult(node) {
		for _, u := range use.unknownFields(out) {
			refuse("%s: %s is no field of %s%s", use.field, resultPath(u.Path), out, graph.Hint(u.Key(), u.Fields))
		}
	}
	return problems
}

// resultUse is what one field of a node reads of `result`.
type resultUse struct {
	field string
	reads []expr.Read
	// before holds the reads of earlier fields, which may decide whether these take place.
	before []expr.Read
}

func usesOfResult(node *graph.Node) (uses []resultUse) {
	const result = "result"
	var inSet, inNext []expr.Read
	for _, a := range node.Set {
		reads := a.Value.Reads(result)
		uses, inSet = append(uses, resultUse{field: "set." + a.Name, reads: reads}), append(inSet, reads...)
	}
	for _, c := range node.Next {
		inNext = append(inNext, c.When.Reads(result)...)
		for _, a := range c.Set {
			inNext = append(inNext, a.Value.Reads(result)...)
		}
	}
	uses = append(uses, resultUse{"next", inNext, inSet})
	if node.Compensate != nil {
		uses = append(uses, resultUse{"compensate.with", node.Compensate.With.Reads(result), inSet})
	}
	return uses
}

// unknownFields finds none if the use tests for a field that the type may lack: in
// `has(result.x) ? result.x : 0`, the second read never takes place.
func (use resultUse) unknownFields(out reflect.Type) (unknown []*gotype.Unknown) {
	for _, read := range slices.Concat(use.before, use.reads) {
		if read.Optional && (read.Path[len(read.Path)-1] == "" || gotype.UnknownField(out, read.Path) != nil) {
			return nil
		}
	}
	for _, read := range use.reads {
		if u := gotype.UnknownField(out, read.Path); u != nil {
			unknown = append(unknown, u)
		}
	}
	return unknown
}

func resultPath(path []string) string {
	var text strings.Builder
	text.WriteString("result")
	for _, key := range path {
		if key == "" {
			text.WriteString("[]")
		} else {
			text.WriteString("." + key)
		}
	}
	return text.String()
}
