package graph

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/internal/jsonx"
)

// outline is the part of a schema that can be checked on JSON as text: types,
// and which members an object has. It spares most inputs their decoding, which
// is a tenth of a short run. It only admits: the library words every refusal.
type outline struct {
	// full is set, alone, for a schema that says more than an outline can.
	full *jsonschema.Schema

	types      []string // none: any
	required   map[string]bool
	properties map[string]*outline
	closed     bool
}

var outlineKeywords = strings.Fields(`type required properties additionalProperties
	title description default examples $comment`)

// maxOutlineDepth keeps the work linear, since each level reads its text again.
const maxOutlineDepth = 3

func outlineOf(source *value, compiled *jsonschema.Schema, depth int) *outline {
	saysMore := slices.ContainsFunc(source.members, func(m member) bool { return !slices.Contains(outlineKeywords, m.key) })
	_, othersHaveSchema := compiled.AdditionalProperties.(*jsonschema.Schema)
	if saysMore || othersHaveSchema || compiled.Bool != nil || depth > maxOutlineDepth {
		return &outline{full: compiled}
	}
	o := &outline{required: map[string]bool{}, properties: map[string]*outline{}, closed: compiled.AdditionalProperties == false}
	if compiled.Types != nil {
		o.types = compiled.Types.ToStrings()
	}
	for _, name := range compiled.Required {
		o.required[name] = true
	}
	for name, property := range compiled.Properties {
		o.properties[name] = outlineOf(source.get("properties").get(name), property, depth+1)
	}
	return o
}

// admits reports whether clean JSON is surely valid.
func (o *outline) admits(raw json.RawMessage) bool {
	if o.full != nil {
		return validate(o.full, raw) == nil
	}
	kind := jsonx.Kind(raw)
	return o.admitsType(kind, raw) && (kind != "object" || o.admitsMembers(raw))
}

func (o *outline) admitsType(kind string, raw json.RawMessage) bool {
	if kind == "list" {
		kind = "array"
	}
	return o.types == nil || slices.Contains(o.types, kind) ||
		kind == "number" && slices.Contains(o.types, "integer") && !bytes.ContainsAny(raw, ".eE")
}

func (o *outline) admitsMembers(object json.RawMessage) bool {
	missing := len(o.required) // clean JSON has no name twice
	for name, value := range jsonx.EachMember(object) {
		if property := o.properties[name]; property == nil && o.closed || property != nil && !property.admits(value) {
			return false
		}
		if o.required[name] {
			missing--
		}
	}
	return missing == 0
}
