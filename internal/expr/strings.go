package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/stride/stride/internal/jsonx"
)

func toString(e *evaluation, v *Value) (*Value, error) {
	s, err := scalarText(v)
	return text(s), cmp.Or(err, e.reserve(len(s)))
}

func join(e *evaluation, v, separator *Value) (*Value, error) {
	l, errList := as[*list](v)
	between, errSeparator := as[types.String](separator)
	if err := cmp.Or(errList, errSeparator); err != nil {
		return nil, err
	}
	if err := e.reserve(v.weight() + len(l.items)*len(between)); err != nil {
		return nil, err
	}
	parts := make([]string, len(l.items))
	for i := range l.items {
		s, err := as[types.String](l.items[i])
		if err != nil {
			return nil, fmt.Errorf("join() needs strings, but item %d is %s", i, l.items[i].kind())
		}
		parts[i] = string(s)
	}
	return text(strings.Join(parts, string(between))), nil
}

var (
	formatVerbs    = regexp.MustCompile(`%(?:\.\d{1,2}f|.?)`)
	errFormatVerb  = errors.New("format() knows %s, %d, %f, %.2f and %%")
	errFormatCount = errors.New("format() needs as many values as it has verbs")
)

// format is "%.2f".format([x]). CEL's own would go through a float.
func format(e *evaluation, pattern, values *Value) (*Value, error) {
	s, errPattern := as[types.String](pattern)
	l, errList := as[*list](values)
	err := cmp.Or(errPattern, errList, e.spend(len(s)), e.reserve(len(s)+values.weight()))
	if err != nil {
		return nil, err
	}
	rest := l.items
	out := formatVerbs.ReplaceAllStringFunc(string(s), func(verb string) (piece string) {
		switch {
		case verb == "%%":
			piece = "%"
		case len(rest) == 0:
			err = cmp.Or(err, errFormatCount)
		case err == nil:
			piece, err = e.formatValue(verb, rest[0])
			rest = rest[1:]
		}
		return piece
	})
	if len(rest) > 0 {
		err = cmp.Or(err, errFormatCount)
	}
	return text(out), err
}

func (e *evaluation) formatValue(verb string, v *Value) (string, error) {
	places := 6
	switch {
	case verb == "%s":
		raw, err := encode(v)
		return jsonx.Text(raw), err
	case verb == "%d":
		places = 0
	case verb == "%f":
	case strings.HasSuffix(verb, "f"):
		places, _ = strconv.Atoi(verb[len("%.") : len(verb)-1]) // formatVerbs matched digits.
	default:
		return "", errFormatVerb
	}
	d, err := e.roundTo(v, integer(int64(places)))
	if errors.Is(err, errOperands) {
		return "", mismatch("format() cannot write %s as a number", v)
	}
	if err != nil {
		return "", err
	}
	return d.Text('f'), nil
}

const maxPatternBytes = 2000

// pattern is a regular expression, with the size that its running time depends on.
type pattern struct {
	*regexp.Regexp
	instructions int
}

// compilePattern leaves the source out of its errors, since it may be a variable.
func compilePattern(source string) (pattern, error) {
	if len(source) > maxPatternBytes {
		return pattern{}, fmt.Errorf("the pattern is longer than %d bytes", maxPatternBytes)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return pattern{}, fmt.Errorf("invalid pattern: %s", fault.Code)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return pattern{}, err
	}
	compiled, err := regexp.Compile(source)
	return pattern{compiled, len(program.Inst)}, err
}

func (p pattern) match(e *evaluation, v *Value) (*Value, error) {
	s, err := as[types.String](v)
	if err = cmp.Or(err, e.spend(len(s)*p.instructions/16)); err != nil {
		return nil, err
	}
	return boolean(p.MatchString(string(s))), nil
}

// matches compiles a pattern once if it is a literal, and else whenever it changes.
func (c *compiler) matches(node ast.Expr) function {
	if source, ok := stringLiteral(node); ok {
		p, err := compilePattern(source)
		if err != nil {
			c.failf("%w", err)
		}
		return unary(p.match)
	}
	return binary(func(e *evaluation, v, patternText *Value) (*Value, error) {
		source, err := as[types.String](patternText)
		if err != nil {
			return nil, err
		}
		if e.lastPattern.Regexp == nil || e.lastPattern.String() != string(source) {
			p, err := compilePattern(string(source))
			if err = cmp.Or(err, e.spend(100*len(source)+10*p.instructions)); err != nil {
				return nil, err
			}
			e.lastPattern = p
		}
		return e.lastPattern.match(e, v)
	})
}
