package wire

import (
	"encoding/json"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Value turns a caller's Go value into clean JSON. nil stays nil.
func Value(field string, value any) (json.RawMessage, error) {
	if raw, ok := value.(json.RawMessage); value == nil || ok && len(raw) == 0 {
		return nil, nil
	}
	clean, err := jsonx.Encode(value)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", flow.ErrInvalid, field, err)
	}
	if len(clean) > jsonx.MaxValueBytes {
		return nil, fmt.Errorf("%s %w: the limit is %d MiB", field, flow.ErrTooLarge, jsonx.MaxValueBytes>>20)
	}
	return clean, nil
}

// Vars reads an object of variables from a caller's Go value. nil stays nil.
func Vars(value any) (flow.Vars, error) {
	object, err := Value("vars", value)
	if object == nil || string(object) == "null" {
		return nil, err
	}
	vars, err := (*graph.Schema)(nil).Apply(object)
	if err != nil {
		return nil, fmt.Errorf("%w vars: %w", flow.ErrInvalid, err)
	}
	return vars, nil
}
