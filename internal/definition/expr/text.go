package expr

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

var formatVerbs = regexp.MustCompile(`%(?:\.\d+)?.`)

// exactFormat writes the numbers for format(), which would go through a float.
func exactFormat(format function) function {
	return func(args ...ref.Val) ref.Val {
		text, isText := args[0].(types.String)
		l, ok := args[1].(traits.Lister)
		if !ok || !isText {
			return nil
		}
		values, next := itemsOf(l), 0
		verbs := formatVerbs.ReplaceAllStringFunc(string(text), func(verb string) string {
			if verb != "%%" && next < len(values) {
				verb, values[next] = exactVerb(verb, values[next])
				next++
			}
			return verb
		})
		return format(types.String(verbs), types.NewRefValList(adapter{}, values))
	}
}

func exactVerb(verb string, v ref.Val) (string, ref.Val) {
	d, letter := asDecimal(v), verb[len(verb)-1]
	switch {
	case d != nil && letter == 'f':
		places, _ := strconv.ParseInt(cmp.Or(strings.Trim(verb, "%.f"), "6"), 10, 64) // Too many are refused next.
		if rounded, err := roundTo(d, places); err == nil {
			return "%s", types.String(rounded.Text('f'))
		}
	case d != nil && letter == 'e':
		if float, err := d.Float64(); err == nil {
			return verb, types.Double(float)
		}
	case d != nil && letter == 'd', letter == 's':
		return "%s", decimalsAsText(v)
	}
	return verb, v
}

func decimalsAsText(v ref.Val) ref.Val {
	switch v := v.(type) {
	case *decimal:
		return decimalText(v)
	case traits.Lister:
		items := itemsOf(v)
		for i, item := range items {
			items[i] = decimalsAsText(item)
		}
		return types.NewRefValList(adapter{}, items)
	case *object:
		members := slices.Clone(v.members)
		for i := range members {
			members[i].value.parsed = decimalsAsText(v.members[i].value.cel())
		}
		return &object{members: members}
	default:
		return v
	}
}

var leadingDays = regexp.MustCompile(`^[+-]?\d{1,6}(?:\.\d{1,9})?d`)

// withDays lets duration() read 3d and 1d12h, as the rest of a workflow does.
func withDays(duration function) function {
	return func(args ...ref.Val) ref.Val {
		text, _ := args[0].(types.String)
		days := leadingDays.FindString(string(text))
		if n, err := strconv.ParseFloat(strings.TrimSuffix(days, "d"), 64); err == nil {
			return duration(types.String(strconv.FormatFloat(n*24, 'f', 9, 64)+"h") + text[len(days):])
		}
		return duration(args...)
	}
}

// pattern is a regular expression, with the size that its running time depends on.
type pattern struct {
	types.String
	compiled     *regexp.Regexp
	instructions int
}

func compilePattern(args ...ref.Val) ref.Val {
	const maxPatternBytes = 2000
	source, ok := args[0].(types.String)
	if !ok || len(source) > maxPatternBytes {
		return failf("a pattern must be a string of at most %d bytes", maxPatternBytes)
	}
	compiled, err := regexp.Compile(string(source))
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return failf("invalid pattern: %s", invalid.Code)
	}
	instructions, _ := types.RegexProgramSize(string(source)) // It has just compiled.
	return &pattern{source, compiled, instructions}
}

func matches(args ...ref.Val) ref.Val {
	if text, ok := args[0].(types.String); ok {
		return types.Bool(args[1].(*pattern).compiled.MatchString(string(text)))
	}
	return nil
}
