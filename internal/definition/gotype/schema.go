package gotype

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// Schema is the part of JSON Schema that describes a Go type. The zero value
// accepts everything.
type Schema struct {
	Type       types             `json:"type,omitempty"`
	Required   []string          `json:"required,omitempty"`
	Properties map[string]Schema `json:"properties,omitempty"`
	Others     any               `json:"additionalProperties,omitempty"` // false, or a Schema
	Items      *Schema           `json:"items,omitempty"`
}

// types is written as a bare name if there is only one.
type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// InputSchema describes a type as a run's input, which is never null.
func InputSchema(t reflect.Type) Schema {
	s := schemaOf(t, nil)
	s.Type = slices.DeleteFunc(s.Type, func(name string) bool { return name == "null" })
	return s
}

func of(name string) Schema { return Schema{Type: types{name}} }

func (s Schema) orNull() Schema {
	if s.Type != nil && !slices.Contains(s.Type, "null") {
		s.Type = append(s.Type, "null")
	}
	return s
}

// schemaOf accepts every value that t can be encoded as. A type that recurs within
// one of the outer ones is described only once.
func schemaOf(t reflect.Type, outer []reflect.Type) Schema {
	switch {
	case t == reflect.TypeFor[json.Number]():
		return of("number")
	case t == reflect.TypeFor[time.Time]():
		return of("string")
	case encodesItself(t), slices.Contains(outer, t):
		return Schema{}
	}
	outer = append(outer, t)
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return of("boolean")
	case zero.CanInt(), zero.CanUint():
		return of("integer")
	case zero.CanFloat():
		return of("number")
	case t.Kind() == reflect.String:
		return of("string")
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), outer).orNull()
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !encodesItself(t.Elem()):
		return of("string").orNull() // base64
	case t.Kind() == reflect.Slice:
		return Schema{Type: types{"array", "null"}, Items: new(schemaOf(t.Elem(), outer))}
	case t.Kind() == reflect.Array:
		return Schema{Type: types{"array"}, Items: new(schemaOf(t.Elem(), outer))}
	case t.Kind() == reflect.Map:
		return Schema{Type: types{"object", "null"}, Others: schemaOf(t.Elem(), outer)}
	case t.Kind() == reflect.Struct:
		return structSchema(t, outer)
	default:
		return Schema{}
	}
}

func structSchema(t reflect.Type, outer []reflect.Type) Schema {
	s := Schema{Type: types{"object"}, Properties: map[string]Schema{}, Others: false}
	for _, f := range fieldsOf(t) {
		if _, twice := s.Properties[f.name]; twice { // either field may be the one that is encoded, or neither
			s.Properties[f.name] = Schema{}
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == f.name })
			continue
		}
		property := schemaOf(f.typ, outer)
		if f.has("string") && property.Type != nil && slices.Contains([]string{"boolean", "integer", "number"}, property.Type[0]) {
			property.Type[0] = "string"
		}
		s.Properties[f.name] = property
		if !f.indirect && f.typ.Kind() != reflect.Pointer && !f.has("omitempty") && !f.has("omitzero") {
			s.Required = append(s.Required, f.name)
		}
	}
	return s
}

func (f field) has(option string) bool { return slices.Contains(f.options, option) }
