// Package gotype compares what a definition writes and reads with the Go types of
// an action, and describes a type as a JSON Schema. It follows the rules of
// encoding/json. Where a type does not say what its JSON holds, everything is
// accepted.
package gotype

import (
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Unknown is a key that a type lacks.
type Unknown struct {
	Path   []string // ends with the key
	Fields []string // what the type has in that place
}

// Key returns the key that is unknown.
func (u Unknown) Key() string { return u.Path[len(u.Path)-1] }

// UnknownField finds the first key of a path that no value of a type has once it is
// encoded, or returns nil. An empty key stands for any index or key.
func UnknownField(t reflect.Type, path []string) *Unknown { return unknownFrom(t, path, 0) }

func unknownFrom(t reflect.Type, path []string, at int) *Unknown {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case at == len(path), t.Kind() == reflect.Interface, t.Kind() == reflect.Pointer, encodesItself(t):
		return nil
	case t.Kind() == reflect.Map, isList(t) && path[at] == "":
		return unknownFrom(t.Elem(), path, at+1)
	case path[at] == "":
		return nil
	}
	fields := fieldsOf(t)
	unknown := &Unknown{path[:at+1], names(fields)}
	for _, f := range fields {
		if f.name == path[at] {
			if unknown = unknownFrom(f.typ, path, at+1); unknown == nil {
				break
			}
		}
	}
	return unknown
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

type field struct {
	name    string
	typ     reflect.Type
	options []string // of its tag
	// indirect says that it is reached through an embedded pointer, which may be nil.
	indirect bool
}

// validName matches the names that encoding/json takes from a tag.
var validName = regexp.MustCompile(`^[\pL\p{Nd}!#$%&()*+\-./:;<=>?@\[\]^_{|}~ ]+$`)

// fieldsOf lists the fields of a struct and of those that it embeds, by their names
// in JSON. It keeps a field that another hides, so a name may occur twice.
func fieldsOf(t reflect.Type) (fields []field) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	indirect := map[reflect.Type]bool{}
	for structs, i := []reflect.Type{t}, 0; i < len(structs); i++ {
		for f := range structs[i].Fields() {
			inner := f.Type
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			embedded := f.Anonymous && inner.Kind() == reflect.Struct
			tag := f.Tag.Get("json")
			parts := strings.Split(tag, ",")
			switch name := parts[0]; {
			case tag == "-", !f.IsExported() && !embedded:
			case validName.MatchString(name):
				fields = append(fields, field{name, f.Type, parts[1:], indirect[structs[i]]})
			case !embedded:
				fields = append(fields, field{f.Name, f.Type, parts[1:], indirect[structs[i]]})
			case !slices.Contains(structs, inner):
				structs, indirect[inner] = append(structs, inner), indirect[structs[i]] || inner != f.Type
			}
		}
	}
	return fields
}

func names(fields []field) (all []string) {
	for _, f := range fields {
		all = append(all, f.name)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
