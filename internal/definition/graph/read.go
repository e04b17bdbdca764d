package graph

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/stride/stride/internal/jsonx"
)

// reader turns the syntax tree of YAML or JSON into values.
type reader struct {
	*report
	anchors map[string]*value
	merged  int  // members that `<<` has copied
	failed  bool // there is no tree worth checking
}

// read returns the one document in text, or nil after reporting why not.
func read(text string, problems *report) *value {
	r := &reader{report: problems, anchors: map[string]*value{}}
	body := r.document(text)
	if body == nil {
		return nil
	}
	if root := r.value(body); !r.failed {
		return root
	}
	return nil
}

func (r *reader) fail(at position, format string, args ...any) {
	r.add(at, "", format, args...)
	r.failed = true
}

func tokenPosition(t *token.Token) position {
	if t == nil || t.Position == nil {
		return position{1, 1}
	}
	return position{t.Position.Line, t.Position.Column}
}

var markdownFence = regexp.MustCompile("(?m)^(```|~~~)")

func (r *reader) document(text string) ast.Node {
	if fence := markdownFence.FindStringIndex(text); fence != nil {
		r.fail(position{1 + strings.Count(text[:fence[0]], "\n"), 1}, "this line is a Markdown fence: keep only the definition between the fences")
		return nil
	}
	tokens, at, err := tokenize(text)
	if err != nil {
		r.fail(at, "%v", err)
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntaxError(err)
		return nil
	}
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			r.fail(position{tokenPosition(doc.Body.GetToken()).line, 1}, "a second document starts here: a file holds one workflow")
			return nil
		}
		body = doc.Body
	}
	if body == nil {
		r.fail(position{1, 1}, "the definition is empty")
	}
	return body
}

func (r *reader) syntaxError(err error) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok {
		r.fail(position{1, 1}, "not valid YAML or JSON: %v", err)
		return
	}
	advice := ""
	if t := syntax.GetToken(); t != nil && t.Type == token.MappingStartType && t.Prev != nil && strings.HasSuffix(t.Prev.Value, "$") {
		advice = ` (inside { } or [ ], put quotes around "${...}")`
	}
	r.fail(tokenPosition(syntax.GetToken()), "not valid YAML or JSON: %s%s", syntax.GetMessage(), advice)
}

func (r *reader) value(node ast.Node) *value {
	if node == nil || r.failed {
		return &value{kind: kindNull, text: "null"}
	}
	v := &value{at: tokenPosition(node.GetToken())}
	switch node := node.(type) {
	case *ast.AnchorNode:
		v = r.value(node.Value)
		r.anchors[node.Name.GetToken().Value] = v
		return v
	case *ast.AliasNode:
		return r.alias(node.Value.GetToken().Value, v.at)
	case *ast.MappingNode:
		r.object(v, node)
	case *ast.SequenceNode:
		v.kind = kindList
		for _, item := range node.Values {
			v.items = append(v.items, r.value(item))
		}
	case *ast.LiteralNode:
		v.kind, v.text = kindString, node.Value.Value
	case *ast.TagNode:
		v.kind, v.text = kindString, r.scalarText(node)
	default:
		r.scalar(v, node.GetToken())
	}
	v.measure()
	r.checkBounds(v)
	return v
}

func (r *reader) checkBounds(v *value) {
	switch {
	case r.failed:
	case v.size > MaxBytes || r.merged > MaxBytes:
		r.fail(v.at, "as JSON with its aliases expanded, %s", tooLarge)
	case v.height > maxDepth:
		r.fail(v.at, "%v", errTooDeep)
	}
}

func (r *reader) alias(name string, at position) *value {
	anchored := r.anchors[name]
	if anchored == nil {
		r.fail(at, "no anchor &%s ends before this alias", name)
		return r.value(nil)
	}
	here := *anchored
	here.at = at
	return &here
}

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	yamlNumber = regexp.MustCompile(`^[-+]?(0x[0-9a-fA-F_]+|0o[0-7_]+|0b[01_]+|([0-9][0-9_]*(\.[0-9_]*)?|\.[0-9][0-9_]*)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF|nan|NaN|NAN))$`)
)

// scalar reads numbers from their text, since the parser rounds some and takes
// others for strings. Spellings on which YAML versions disagree are refused.
func (r *reader) scalar(v *value, t *token.Token) {
	v.kind, v.text = kindString, t.Value
	switch {
	case t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType:
	case t.Type == token.NullType || t.Type == token.ImplicitNullType:
		v.kind, v.text = kindNull, "null"
	case t.Type == token.BoolType:
		v.kind, v.text = kindBool, strings.ToLower(t.Value)
	case jsonNumber.MatchString(t.Value):
		if err := jsonx.CheckLimits(json.RawMessage(t.Value)); err != nil {
			r.add(v.at, "", "%v; quote it if it is text", err)
			return
		}
		v.kind = kindNumber
	case yamlNumber.MatchString(t.Value):
		r.add(v.at, "", "%s is ambiguous: write a plain decimal number, such as 10 or 0.5, or quote it if it is text", t.Value)
	}
}

// scalarText reads a key, or a scalar tagged !!str, as it is written.
func (r *reader) scalarText(node ast.Node) string {
	switch node := node.(type) {
	case nil:
		return ""
	case *ast.TagNode:
		if node.Start.Value != string(token.StringTag) {
			r.fail(tokenPosition(node.Start), "the tag %s is not supported: quote text that starts with !", node.Start.Value)
			return ""
		}
		return r.scalarText(node.Value)
	case *ast.MappingKeyNode:
		return r.scalarText(node.Value)
	case *ast.LiteralNode:
		return node.Value.Value
	case *ast.AnchorNode, *ast.AliasNode:
		if v := r.value(node); v.height == 0 {
			return v.text
		}
	case ast.ScalarNode:
		return node.GetToken().Value
	}
	r.fail(tokenPosition(node.GetToken()), "want text, not a list or an object")
	return ""
}

func (r *reader) object(v *value, node *ast.MappingNode) {
	v.kind = kindObject
	if !node.IsFlowStyle && len(node.Values) > 0 {
		v.at = tokenPosition(node.Values[0].Key.GetToken())
	}
	var bases []*value
	seen := make(map[string]position, len(node.Values))
	for _, pair := range node.Values {
		if pair.Key.Type() == ast.MergeKeyType {
			bases = append(bases, r.value(pair.Value))
			continue
		}
		m := member{key: r.scalarText(pair.Key), at: tokenPosition(pair.Key.GetToken()), value: r.value(pair.Value)}
		if first, repeated := seen[m.key]; repeated && !r.failed {
			r.add(m.at, "", "duplicate key %q, first given on line %d", m.key, first.line)
			continue
		}
		seen[m.key] = m.at
		v.members = append(v.members, m)
	}
	r.merge(v, bases, seen)
}

// merge adds the members that v lacks from the values of its `<<` keys.
func (r *reader) merge(v *value, bases []*value, seen map[string]position) {
	for _, base := range bases {
		r.merged += len(base.items) + len(base.members)
		if r.checkBounds(v); r.failed {
			return
		}
		if base.height == 0 {
			r.fail(base.at, "<< wants an object or a list of them, not %s", base.kind)
		}
		r.merge(v, base.items, seen)
		for _, m := range base.members {
			if _, given := seen[m.key]; !given {
				seen[m.key] = m.at
				v.members = append(v.members, m)
			}
		}
	}
}
