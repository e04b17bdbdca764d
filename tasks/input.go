package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stride/stride/internal/jsonx"
)

// decodeInput decodes an action's input, with errors that name the field.
func decodeInput[In any](input json.RawMessage) (In, error) {
	var in In
	err := jsonx.Decode(input, &in)
	if err == nil {
		return in, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return in, fmt.Errorf("field %q: expected %s, got %s", mismatch.Field, mismatch.Type, mismatch.Value)
	}
	// Errors from a map's values or a type's own decoder, such as time.Time's,
	// carry no place: find the member that fails alone in the same way.
	members, _ := jsonx.Members(input) // none unless input is an object
	for _, name := range slices.Sorted(maps.Keys(members)) {
		alone := jsonx.Object(map[string]json.RawMessage{name: members[name]})
		if again := jsonx.Decode(alone, new(In)); again != nil && again.Error() == err.Error() {
			return in, fmt.Errorf("field %q: %w", name, err)
		}
	}
	return in, err
}
