package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stride/stride/internal/jsonx"
)

// Template is a JSON value whose strings may hold ${...}. A string that is one
// expression takes that expression's type; in longer text, expressions are
// interpolated. $${ stands for ${, and object keys are never templates.
// Goroutines may share a Template.
type Template struct {
	layout
	holes []hole
	tail  []byte // The JSON after the last hole.
}

// hole is a JSON string that holds expressions.
type hole struct {
	before []byte // The JSON since the previous hole.
	parts  []part
	tail   string // The text after the last expression.
	isPath bool   // Its values go into the path of a URL.
}

type part struct {
	before string
	expression
}

// CompileTemplate compiles every expression in a JSON value. An empty value is null.
func CompileTemplate(value json.RawMessage) (*Template, error) { return compileTemplate(value, false) }

// CompileRequest is CompileTemplate for the input of the `http` action. A value
// that is interpolated into its `path` is escaped, and so stays within a segment.
func CompileRequest(value json.RawMessage) (*Template, error) { return compileTemplate(value, true) }

func compileTemplate(value json.RawMessage, isRequest bool) (*Template, error) {
	value, err := jsonx.Clean(NewValue(value).JSON())
	if err != nil {
		return nil, err
	}
	var c compiler
	var t Template
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for start := 0; ; {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			t.layout = c.layout()
			return &t, nil
		}
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		isKey := end < len(value) && value[end] == ':'
		if token.Kind() != '"' || isKey || !strings.Contains(token.String(), "${") {
			t.tail = append(t.tail, value[start:end]...)
		} else {
			separator := value[start : start+bytes.IndexByte(value[start:], '"')]
			t.tail = append(t.tail, separator...)
			if err := t.addText(&c, token.String(), isRequest && decoder.StackPointer() == "/path"); err != nil {
				return nil, err
			}
		}
		start = end
	}
}

func (t *Template) addText(c *compiler, text string, isPath bool) error {
	var parts []part
	var literal strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found {
			literal.WriteString(text)
			break
		}
		literal.WriteString(before)
		if strings.HasSuffix(before, "$") {
			literal.WriteByte('{')
			text = after
			continue
		}
		end := closingBrace(after)
		if end < 0 {
			return blame("${"+after, errors.New("no closing } (write $${ for a literal ${)"))
		}
		compiled, err := c.expression(strings.TrimSpace(after[:end]))
		if err != nil {
			return err
		}
		parts = append(parts, part{literal.String(), compiled})
		literal.Reset()
		text = after[end+1:]
	}
	if len(parts) == 0 {
		t.tail = jsonx.AppendString(t.tail, literal.String())
		return nil
	}
	t.holes = append(t.holes, hole{t.tail, parts, literal.String(), isPath})
	t.tail = nil
	return nil
}

// Constant returns the value of a template that holds no expression.
func (t *Template) Constant() (json.RawMessage, bool) {
	if len(t.holes) > 0 {
		return nil, false
	}
	return t.tail[:len(t.tail):len(t.tail)], true
}

// Eval returns clean JSON, within the limits of package jsonx. The result may
// share memory with the template or with a variable.
func (t *Template) Eval(scope Scope) (json.RawMessage, error) {
	if constant, ok := t.Constant(); ok {
		return constant, nil
	}
	e := t.begin(scope)
	defer e.end()
	if len(t.holes) == 1 && len(t.tail) == 0 {
		return t.holes[0].eval(e)
	}
	out := make([]byte, 0, t.sizeHint())
	for i := range t.holes {
		h := &t.holes[i]
		value, err := h.eval(e)
		if err != nil {
			return nil, err
		}
		if len(out)+len(h.before)+len(value)+len(t.tail) > jsonx.MaxValueBytes {
			return nil, blame(h.parts[0].source, errTooLarge)
		}
		out = append(append(out, h.before...), value...)
	}
	out = append(out, t.tail...)
	if err := jsonx.CheckLimits(out); err != nil {
		return nil, fmt.Errorf("the result is %w", err)
	}
	return out, nil
}

// sizeHint allows for a short value in each hole.
func (t *Template) sizeHint() int {
	size := len(t.tail)
	for i := range t.holes {
		size += len(t.holes[i].before) + 20
	}
	return size
}

func (h *hole) eval(e *evaluation) (json.RawMessage, error) {
	if only := &h.parts[0]; len(h.parts) == 1 && only.before == "" && h.tail == "" {
		return only.evalJSON(e)
	}
	var text strings.Builder
	for i := range h.parts {
		p := &h.parts[i]
		value, err := p.evalJSON(e)
		if err != nil {
			return nil, err
		}
		piece := jsonx.Text(value)
		if h.isPath {
			if piece, err = h.inPath(i, value); err != nil {
				return nil, blame(p.source, err)
			}
		}
		text.WriteString(p.before)
		text.WriteString(piece)
		if text.Len() > jsonx.MaxValueBytes {
			return nil, blame(p.source, errTooLarge)
		}
	}
	text.WriteString(h.tail)
	quoted := jsonx.String(text.String())
	if len(quoted) > jsonx.MaxValueBytes {
		return nil, blame(h.parts[0].source, errTooLarge)
	}
	return quoted, nil
}
