package page

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// Form asks for a comment, and for the data that a node's schema describes. It
// only turns text into JSON: the engine checks that against the schema.
type Form struct {
	Comment string
	Fields  []*field
}

type field struct {
	Name, Label, Help string
	Kind              kind
	Required          bool
	Options           []option
	Value, Fault      string

	property string // empty if the field holds all of the data
	initial  string
}

type kind string

const (
	asText   kind = "text"
	asNumber kind = "number"
	asChoice kind = "choice"
	asJSON   kind = "json"
)

// option has JSON as its Value.
type option struct{ Value, Label string }

const wholeData = "data"

// NewForm has a field for each property of a JSON Schema, or a single one of
// JSON if the properties do not describe the data.
func NewForm(schema json.RawMessage) *Form {
	form := &Form{}
	if len(schema) == 0 {
		return form
	}
	keywords, _ := jsonx.Members(schema) // `true` is a schema too, with none
	required, _ := jsonx.Items(keywords["required"])
	found := 0
	for name, property := range jsonx.EachMember(keywords["properties"]) {
		f := newField(name, property)
		if f.Required = slices.ContainsFunc(required, func(r json.RawMessage) bool { return jsonx.Text(r) == name }); f.Required {
			found++
		}
		form.Fields = append(form.Fields, f)
	}
	if form.Fields == nil || found < len(required) || keywords["$ref"] != nil {
		form.Fields = []*field{{Name: wholeData, Label: "Data", Kind: asJSON, Help: "It must fit " + string(schema)}}
	}
	return form
}

func newField(name string, schema json.RawMessage) *field {
	keywords, _ := jsonx.Members(schema)
	f := &field{
		Name: wholeData + "." + name, property: name, Kind: asJSON, initial: string(keywords["default"]),
		Label: cmp.Or(jsonx.Text(keywords["title"]), name), Help: jsonx.Text(keywords["description"]),
	}
	choices, _ := jsonx.Items(keywords["enum"])
	switch declared := jsonx.Text(keywords["type"]); {
	case len(choices) > 0:
		f.Kind = asChoice
		for _, choice := range choices {
			f.Options = append(f.Options, option{string(choice), jsonx.Text(choice)})
		}
	case declared == "boolean": // a checkbox could not tell "no" from "not answered"
		f.Kind, f.Options = asChoice, []option{{"true", "Yes"}, {"false", "No"}}
	case declared == "number" || declared == "integer":
		f.Kind = asNumber
	case declared == "string":
		f.Kind, f.initial = asText, jsonx.Text(keywords["default"])
	}
	f.Value = f.initial
	return f
}

// Submit reads a posted form. It keeps what was typed, to show it again.
func (form *Form) Submit(values url.Values) (verdict flow.Verdict, d flow.Decision, err error) {
	typed := func(name string) string {
		return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(values.Get(name), "\r\n", "\n"), "\uFFFD"))
	}
	form.Comment = typed("comment")
	touched := false
	for _, f := range form.Fields {
		f.Value = typed(f.Name)
		touched = touched || f.Value != "" && f.Value != f.initial
	}
	verdict, d.Comment = flow.Verdict(values.Get("decision")), form.Comment
	switch {
	case verdict != flow.Approve && verdict != flow.Reject && verdict != flow.Return:
		err = fmt.Errorf("%w decision: choose Approve, Reject or Return", flow.ErrInvalid)
	case touched || verdict == flow.Approve && form.Fields != nil:
		d.Data, err = form.data()
	}
	return verdict, d, err
}

func (form *Form) data() (json.RawMessage, error) {
	members, faults, demands := map[string]json.RawMessage{}, []string{}, false
	for _, f := range form.Fields {
		demands = demands || f.Required
		if f.Value == "" {
			continue
		}
		value, err := f.parse()
		if members[f.property] = value; err != nil {
			f.Fault, faults = err.Error(), append(faults, f.Label+": "+err.Error())
		}
	}
	switch {
	case len(faults) > 0:
		return nil, fmt.Errorf("%w %s", flow.ErrInvalid, strings.Join(faults, "; "))
	case form.Fields[0].Name == wholeData:
		return members[""], nil
	case len(members) == 0 && demands: // someone who only gives an opinion may leave it all out
		return nil, nil
	default:
		return jsonx.Object(members), nil
	}
}

// parse keeps a number's digits as they were typed.
func (f *field) parse() (json.RawMessage, error) {
	if f.Kind == asText {
		return jsonx.String(f.Value), nil
	}
	value, err := jsonx.Clean([]byte(f.Value))
	if f.Kind == asNumber && (err != nil || jsonx.Kind(value) != "number") {
		return nil, errors.New("write a number such as 1234.50, with no comma, space or unit")
	}
	return value, err
}
