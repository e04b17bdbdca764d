package flow

import (
	"encoding/json"
	"reflect"

	"github.com/stride/stride/internal/definition/gotype"
)

// SchemaOf returns the JSON Schema of a Go type, for [Builder.Input]. It follows the
// rules of encoding/json. A struct takes no key but its fields, and each is required
// unless it is a pointer or is tagged omitempty or omitzero. An `any`, or a type
// with its own marshaler, takes any value.
func SchemaOf[T any]() string {
	text, _ := json.Marshal(gotype.InputSchema(reflect.TypeFor[T]())) // it holds only names and other schemas
	return string(text)
}
