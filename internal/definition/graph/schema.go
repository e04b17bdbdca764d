package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	errorkind "github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stride/stride/internal/jsonx"
)

// Schema is a compiled JSON Schema. A nil Schema accepts everything.
type Schema struct {
	compiled *jsonschema.Schema
	patterns *matcher
	defaults *defaults // nil when the schema has none
	outline  *outline  // nil when the schema has none
}

// Apply turns a run's input, which must be clean JSON, into its variables: it
// fills in defaults and validates. Values that gain no default keep their text,
// and share memory with input. No input at all counts as an empty object.
func (s *Schema) Apply(input json.RawMessage) (map[string]json.RawMessage, error) {
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if got := jsonx.Kind(input); got != "object" {
		return nil, fmt.Errorf("got %s, want object", got)
	}
	members, err := jsonx.Members(input)
	if err != nil {
		return nil, err
	}
	for _, name := range reserved {
		if _, used := members[name]; used {
			return nil, fmt.Errorf("/%s: this name is reserved in expressions, so the input cannot use it", name)
		}
	}
	if s == nil {
		return members, nil
	}
	if s.defaults != nil {
		var f filler
		if f.object(s.defaults, members) {
			input = jsonx.Object(members)
		}
		if f.err != nil {
			return nil, f.err
		}
	}
	if err := s.Check(input); err != nil {
		return nil, err
	}
	return members, nil
}

// maxFaults is how many faults of one value an error spells out.
const maxFaults = 20

// Check validates clean JSON. Its error is one line with each place and cause.
func (s *Schema) Check(value json.RawMessage) error {
	return s.limit(func() error {
		if s == nil || s.outline != nil && s.outline.admits(value) {
			return nil
		}
		if err := validate(s.compiled, value); err != nil {
			return summarize(faults(err))
		}
		return nil
	})
}

// limit must enclose whatever matches the schema's patterns.
func (s *Schema) limit(check func() error) error {
	if s == nil {
		return check()
	}
	return s.patterns.limit(check)
}

// summarize puts faults on one line, or returns nil for none.
func summarize(found []fault) error {
	if len(found) == 0 {
		return nil
	}
	var lines []string
	for _, f := range found {
		lines = append(lines, f.String())
	}
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > maxFaults {
		lines = append(lines[:maxFaults], fmt.Sprintf("and %d more", len(lines)-maxFaults))
	}
	return errors.New(strings.Join(lines, "; "))
}

func validate(schema *jsonschema.Schema, value json.RawMessage) error {
	var decoded any
	if err := jsonx.Decode(value, &decoded); err != nil {
		return err
	}
	return schema.Validate(decoded)
}

// fault is one way in which a value breaks a schema.
type fault struct {
	path  []string
	cause string
}

func (f fault) String() string {
	if len(f.path) == 0 {
		return oneLine(f.cause)
	}
	return oneLine("/" + strings.Join(f.path, "/") + ": " + f.cause)
}

var english = message.NewPrinter(language.English)

// faults flattens a validation error to its causes.
func faults(err error) []fault {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []fault{{cause: err.Error()}}
	}
	var found []fault
	for _, cause := range invalid.Causes {
		found = append(found, faults(cause)...)
	}
	if found != nil {
		return found
	}
	cause := invalid.ErrorKind.LocalizedString(english)
	if _, refused := invalid.ErrorKind.(*errorkind.FalseSchema); refused {
		cause = "not allowed"
	}
	return []fault{{invalid.InstanceLocation, cause}}
}
