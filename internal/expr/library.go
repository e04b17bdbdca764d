package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/decls"
	celfunctions "cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

// borrowed lists the functions that are cel-go's own, each with what to say when
// it fails. The library's messages would quote values.
var borrowed = map[string]string{
	"contains": "", "startsWith": "", "endsWith": "", "lowerAscii": "", "upperAscii": "",
	"trim": "", "replace": "", "split": "",

	"charAt": badPosition, "substring": badPosition, "indexOf": badPosition, "lastIndexOf": badPosition,

	"bool":      `needs "true" or "false"`,
	"timestamp": "needs a time such as 2030-01-31T09:00:00Z",
	"duration":  "needs a duration such as 250ms, 90s, 2h or 3d",

	"getFullYear": badZone, "getMonth": badZone, "getDate": badZone, "getDayOfMonth": badZone,
	"getDayOfWeek": badZone, "getDayOfYear": badZone, "getHours": badZone, "getMinutes": badZone,
	"getSeconds": badZone, "getMilliseconds": badZone,
}

const (
	badPosition = "was given a position outside the string"
	badZone     = "needs a time zone such as Europe/Paris or +01:00"
)

var declarations = sync.OnceValue(func() map[string]*decls.FunctionDecl {
	env, err := cel.NewEnv(ext.Strings())
	if err != nil {
		panic(err) // The options are fixed, so any test would fail here.
	}
	return env.Functions()
})

type overload struct {
	parameters []*types.Type
	binding    *celfunctions.Overload
}

// libraryFunction returns nil unless the function is borrowed.
func libraryFunction(sig signature) function {
	name, isMethod := strings.CutPrefix(sig.name, ".")
	advice, ok := borrowed[name]
	if !ok {
		return nil
	}
	overloads := overloadsOf(declarations()[name], isMethod, sig.args)
	if len(overloads) == 0 {
		return nil
	}
	failure := fmt.Errorf("%s() %s", name, advice)
	return func(e *evaluation, args []*Value) (*Value, error) {
		values, err := e.libraryArguments(name, args)
		if err != nil {
			return nil, err
		}
		for _, o := range overloads {
			if o.accepts(values) {
				return fromCEL(e, o.call(values), failure)
			}
		}
		return nil, errOperands
	}
}

func overloadsOf(declaration *decls.FunctionDecl, isMethod bool, args int) []overload {
	bindings, _ := declaration.Bindings() // NewEnv has checked them.
	var overloads []overload
	for _, o := range declaration.OverloadDecls() {
		for _, binding := range bindings {
			if binding.Operator == o.ID() && o.IsMemberFunction() == isMethod && len(o.ArgTypes()) == args {
				overloads = append(overloads, overload{o.ArgTypes(), binding})
			}
		}
	}
	return overloads
}

func (o overload) accepts(args []ref.Val) bool {
	for i, parameter := range o.parameters {
		if !parameter.IsAssignableRuntimeType(args[i]) {
			return false
		}
	}
	return true
}

func (o overload) call(args []ref.Val) ref.Val {
	switch {
	case len(args) == 1 && o.binding.Unary != nil:
		return o.binding.Unary(args[0])
	case len(args) == 2 && o.binding.Binary != nil:
		return o.binding.Binary(args[0], args[1])
	default:
		return o.binding.Function(args...)
	}
}

// libraryArguments converts the arguments of a borrowed function and pays for the call.
func (e *evaluation) libraryArguments(name string, args []*Value) ([]ref.Val, error) {
	values := make([]ref.Val, len(args))
	var texts [4]string
	for i, arg := range args {
		value, err := as[ref.Val](arg)
		if err != nil {
			return nil, err
		}
		s, _ := value.(types.String)
		values[i], texts[i] = value, string(s)
	}
	if name == "duration" && strings.Contains(texts[0], "d") {
		values[0] = types.String(daysAsHours(texts[0]))
	}
	return values, e.payForCall(name, texts[0], texts[1], texts[2])
}

// payForCall takes the first three arguments, each empty unless it is a string.
func (e *evaluation) payForCall(name, a, b, c string) error {
	const callCost, zoneCost = 4, 200 // A time zone is read from disk.
	weight := len(a) + len(b) + len(c)
	switch {
	case name == "replace":
		weight += strings.Count(a, b) * len(c)
	case name == "split":
		weight += strings.Count(a, b) * itemWeight
	case name == "indexOf" || name == "lastIndexOf":
		e.cost += len(a) * len(b) / 64
	case borrowed[name] == badZone && b != "":
		e.cost += zoneCost
	}
	e.cost += callCost
	return e.reserve(weight)
}

var leadingDays = regexp.MustCompile(`^[+-]?\d{1,6}(?:\.\d{1,9})?d`)

// daysAsHours lets duration() read 3d and 1d12h, as the rest of a workflow does.
func daysAsHours(duration string) string {
	days := leadingDays.FindString(duration)
	n, err := strconv.ParseFloat(strings.TrimSuffix(days, "d"), 64)
	if err != nil {
		return duration
	}
	return strconv.FormatFloat(n*24, 'f', 9, 64) + "h" + duration[len(days):]
}

// fromCEL converts what the library returned, and gives failure for its errors.
func fromCEL(e *evaluation, result ref.Val, failure error) (*Value, error) {
	switch value := result.(type) {
	case *types.Err:
		if errors.Is(value, types.NoSuchOverloadErr().(*types.Err)) {
			return nil, errOperands
		}
		return nil, failure
	case types.Bool:
		return boolean(bool(value)), nil
	case traits.Lister:
		items := make([]*Value, value.Size().(types.Int))
		for i := range items {
			items[i] = &Value{data: value.Get(types.Int(i))}
		}
		return e.newList(items)
	default:
		return &Value{data: value}, nil
	}
}
