package expr

import (
	"encoding/json"
	"slices"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/stride/stride/internal/jsonx"
)

// layout is what the expressions of one Condition or Template have in common.
type layout struct{ names []string }

// Names returns the variables that may be read, sorted.
func (l *layout) Names() []string { return slices.Clone(l.names) }

// evaluation is the state of one call to Holds or Eval. To cel-go it is both
// the activation and the value of scopeName.
type evaluation struct {
	ref.Val // Only its fields are ever read.
	*layout
	scope  Scope
	values []*Value // In the order of names.
	few    [4]*Value
	frame  *interpreter.ExecutionFrame // Holds the cost, so a template has one budget.
}

var evaluations = sync.Pool{New: func() any { return new(evaluation) }}

func (l *layout) begin(scope Scope) *evaluation {
	e := evaluations.Get().(*evaluation)
	e.Val, e.layout, e.scope = types.NullValue, l, scope
	e.values = slices.Grow(e.few[:0], len(l.names))[:len(l.names)]
	return e
}

func (e *evaluation) end() {
	if e.frame != nil {
		e.frame.Close()
	}
	*e = evaluation{}
	evaluations.Put(e)
}

func (e *evaluation) lookup(name ref.Val) *Value {
	i, _ := slices.BinarySearch(e.names, string(name.(types.String)))
	if e.values[i] == nil {
		e.values[i] = e.scope.Lookup(e.names[i])
	}
	return e.values[i]
}

func (e *evaluation) ResolveName(name string) (any, bool) { return e, name == scopeName }
func (e *evaluation) Parent() interpreter.Activation      { return nil }
func (e *evaluation) IsSet(name ref.Val) ref.Val          { return types.Bool(e.lookup(name) != nil) }

func (e *evaluation) Get(name ref.Val) ref.Val {
	v := e.lookup(name)
	if v == nil {
		abort(faultf("no variable %q", name))
	}
	return v.cel()
}

func (x *expression) run(e *evaluation) (_ ref.Val, err error) {
	if e.frame == nil {
		if e.frame, err = interpreter.NewExecutionFrame(e); err != nil {
			return nil, err
		}
	}
	result, _, err := x.program.Eval(e.frame)
	if err != nil {
		return nil, x.explain(err)
	}
	return result, nil
}

// follow returns what a plain path leads to, or nil to leave the answer to cel-go.
func (x *expression) follow(e *evaluation) json.RawMessage {
	if x.path == nil {
		return nil
	}
	v := e.lookup(x.path[0])
	for i, key := range x.path[1:] {
		if v == nil {
			break
		}
		if name, ok := key.(types.String); ok && i == len(x.path)-2 && v.isSmallObject() {
			return jsonx.Member(v.raw, string(name))
		}
		from := v.cel()
		v = nil
		if o, ok := from.(*object); ok {
			v = o.member(key)
		} else if l, ok := from.(*list); ok {
			if i, ok := key.(types.Int); ok && 0 <= i && int(i) < len(l.items) {
				v = l.items[i]
			}
		}
	}
	if v == nil {
		return nil
	}
	return v.raw
}

func (x *expression) evalJSON(e *evaluation) (raw json.RawMessage, err error) {
	if raw = x.follow(e); raw != nil && len(raw) <= jsonx.MaxValueBytes {
		return slices.Clip(raw), nil
	}
	result, err := x.run(e)
	if err == nil {
		raw, err = encode(result)
	}
	if err != nil {
		return nil, blame(x.source, err)
	}
	return raw, nil
}
