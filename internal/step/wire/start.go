// Package wire checks what callers send, whether by HTTP, as a task or from Go, and
// turns it into the inputs of a step.
package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
)

// MaxBodyBytes is the most that a start or a command may hold: a run's
// variables, and room for the rest.
const MaxBodyBytes = jsonx.MaxValueBytes + 64<<10

// ParseStart reads the body of POST /v1/runs, which is also the payload of a
// stride:start task. An unknown field is refused: a misspelt "id" would
// otherwise make the start unsafe to repeat.
func ParseStart(body []byte) (start tasks.Start, err error) {
	if len(body) > MaxBodyBytes {
		return start, fmt.Errorf("start %w: the input is limited to %d MiB", flow.ErrTooLarge, jsonx.MaxValueBytes>>20)
	}
	clean, err := jsonx.Clean(body)
	if err != nil {
		return start, fmt.Errorf("%w start: %w", flow.ErrInvalid, err)
	}
	fields, err := jsonx.Members(clean)
	if err != nil {
		return start, fmt.Errorf("%w start: got %s, want an object", flow.ErrInvalid, jsonx.Kind(clean))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[name]; name {
		case "input":
			start.Input = value
		case "workflow":
			start.Workflow, err = text(name, value)
		case "id":
			start.ID, err = text(name, value)
		case "paused":
			if start.Paused = string(value) == "true"; jsonx.Kind(value) != "boolean" {
				err = fmt.Errorf("paused: got %s, want a boolean", jsonx.Kind(value))
			}
		default:
			err = fmt.Errorf("unknown field %.40q; a start has workflow, input, id and paused", name)
		}
		if err != nil {
			return start, fmt.Errorf("%w start: %w", flow.ErrInvalid, err)
		}
	}
	return start, nil
}

func text(field string, value json.RawMessage) (string, error) {
	switch kind := jsonx.Kind(value); kind {
	case "string":
		return jsonx.Text(value), nil
	case "null":
		return "", nil
	default:
		return "", fmt.Errorf("%s: got %s, want a string", field, kind)
	}
}
