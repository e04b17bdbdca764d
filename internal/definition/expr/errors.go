package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/stride/stride/internal/jsonx"
)

// fault is an error that is known to quote no value. cel-go's do, so none of
// those from an evaluation is passed on.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, args ...any) error  { return fault(fmt.Sprintf(format, args...)) }
func failf(format string, args ...any) ref.Val { return types.WrapErr(faultf(format, args...)) }

var (
	errTooCostly    = faultf("too much work: past the cost limit of %d steps", maxCost)
	errTooLarge     = faultf("the result is larger than %d MiB", jsonx.MaxValueBytes>>20)
	errOverflow     = faultf("a number needs more than %d digits", maxDigits)
	errNoKey        = faultf("no such key in the object")
	errNotCondition = faultf("a condition must give true or false")
)

// abort ends the evaluation, so that no other operand of && or || can hide err.
func abort(err error) {
	panic(interpreter.EvalCancelledError{Cause: interpreter.ContextCancelled, Message: err.Error()})
}

func (x *expression) explain(err error) error {
	if known, ok := errors.AsType[fault](err); ok {
		return known
	}
	if stop, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		if stop.Cause == interpreter.CostLimitExceeded {
			return errTooCostly
		}
		return fault(stop.Message)
	}
	switch cause, key, _ := strings.Cut(err.Error(), ": "); {
	case cause == "no such key" && slices.Contains(x.fields, key):
		return faultf("no field %q", key)
	case cause == "no such key":
		return errNoKey
	case cause == "index out of bounds":
		return fault("no such index in the list")
	case strings.HasPrefix(cause, "unsupported index"):
		return fault("a list has no fields, and its index must be a whole number")
	case cause == "no such overload":
		return fault("expected true or false in a test, or an optional before or() and orValue()")
	default:
		return fault("the evaluation failed")
	}
}

// advice says why a function of cel-go's fails on arguments of the right types.
var advice = map[string]string{
	"charAt": outside, "substring": outside, "indexOf": outside, "lastIndexOf": outside, "slice": outside,

	operators.Add:      "gives a time that is out of range",
	operators.Subtract: "gives a time that is out of range",
	"bool":             `needs "true" or "false"`,
	"timestamp":        "needs a time such as 2030-01-31T09:00:00Z",
	"duration":         "needs a duration such as 250ms, 90s, 2h or 3d",
	"format":           "needs a value of the right type for each verb, such as %s, %d or %.2f",
	"join":             "needs a list of strings",
	"value":            "was called on an optional that has none",
	"lists.range":      "needs a number from 0 to 1000000",
}

const outside = "was given a position that is out of range"

// explainCall takes a nil err to mean that no function took the arguments.
func explainCall(function string, args []ref.Val, err *types.Err) ref.Val {
	if err == nil || strings.HasPrefix(err.Error(), "no such overload") {
		kinds := make([]string, len(args))
		for i, arg := range args {
			kinds[i] = kind(arg)
		}
		return failf("%s cannot take %s", display(function), strings.Join(kinds, " and "))
	}
	if _, known := errors.AsType[fault](err); known {
		return err
	}
	if strings.HasPrefix(function, "get") {
		return failf("%s() needs a time zone such as Europe/Paris or +01:00", function)
	}
	return failf("%s %s", display(function), cmp.Or(advice[function], "was given a value that it cannot use"))
}

func display(function string) string {
	if function == sortByKeys {
		return "sortBy()"
	}
	if strings.ContainsAny(function, "_@") {
		return strings.Trim(strings.ReplaceAll(function, "_", ""), "@")
	}
	return function + "()"
}

var (
	undeclared  = regexp.MustCompile(`^undeclared reference to '([^']*)'.*`)
	noOverload  = regexp.MustCompile(`^found no matching overload for '([^']*)' applied to '(.*)'`)
	staticTypes = strings.NewReplacer("int", "number", "dyn", "any")
)

// explainIssue rewords an error of the parser or checker, which see no values.
func explainIssue(message string) error {
	if found := noOverload.FindStringSubmatch(message); found != nil {
		message = "no " + display(found[1]) + " for " + staticTypes.Replace(found[2])
	}
	message = undeclared.ReplaceAllString(message, `no function "$1"`)
	return faultf("%.200s", oneLine(masked.ReplaceAllStringFunc(message, unmask)))
}

var kinds = map[string]string{
	"map": "object", "int": "number", "decimal": "number", "bool": "boolean", "null_type": "null",
	"optional_type": "optional", "google.protobuf.Timestamp": "timestamp", "google.protobuf.Duration": "duration",
}

// kind names the type of a value for messages.
func kind(v ref.Val) string { return cmp.Or(kinds[v.Type().TypeName()], v.Type().TypeName()) }

// blame puts the expression in front of an error, on one line of bounded length.
func blame(source string, err error) error {
	const maxQuoted = 200
	source = oneLine(source)
	if runes := []rune(source); len(runes) > maxQuoted {
		source = string(runes[:maxQuoted]) + "…"
	}
	return fmt.Errorf("%s: %w", source, err)
}

func oneLine(text string) string {
	isGap := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}
