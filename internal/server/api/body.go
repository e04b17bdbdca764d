package api

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step/wire"
)

// bodyLimit is the most that a body may hold, and the limit that users know it by.
type bodyLimit struct {
	bytes int64
	named string
}

var (
	definitionLimit = bodyLimit{graph.MaxBytes, fmt.Sprintf("a definition is limited to %d MiB", graph.MaxBytes>>20)}
	commandLimit    = bodyLimit{wire.MaxBodyBytes, fmt.Sprintf("a run's variables are limited to %d MiB", jsonx.MaxValueBytes>>20)}
)

func (l bodyLimit) exceeded() error { return fmt.Errorf("body %w: %s", flow.ErrTooLarge, l.named) }

// read returns the body, whatever its Content-Type.
func (c *call) read(limit bodyLimit) ([]byte, error) {
	if c.request.ContentLength > limit.bytes {
		return nil, limit.exceeded()
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, limit.bytes))
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		return body, nil
	case tooLarge:
		return nil, limit.exceeded()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the body took too long to arrive")
	default:
		return nil, refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
}

// readJSON returns a command's body as clean JSON, or nil if it is empty.
func (c *call) readJSON(limit bodyLimit) (stdjson.RawMessage, error) {
	body, err := c.read(limit)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return nil, err
	}
	if body, err = jsonx.Clean(body); err != nil {
		return nil, fmt.Errorf("%w body: %w", flow.ErrInvalid, err)
	}
	return body, nil
}

// decode reads a command's body, which may be empty.
func decode[T any](c *call) (T, error) { return decodeWithin[T](c, commandLimit) }

func decodeWithin[T any](c *call, limit bodyLimit) (command T, err error) {
	body, err := c.readJSON(limit)
	if body == nil {
		return command, err
	}
	err = json.Unmarshal(body, &command, json.RejectUnknownMembers(true))
	if misfit, ok := errors.AsType[*json.SemanticError](err); ok {
		err = fmt.Errorf("%w body: %s", flow.ErrInvalid, describeMisfit(misfit, jsonx.Kind(body)))
	}
	return command, err
}

func describeMisfit(misfit *json.SemanticError, bodyKind string) string {
	switch field := strings.TrimPrefix(string(misfit.JSONPointer), "/"); {
	case errors.Is(misfit, json.ErrUnknownName):
		return fmt.Sprintf("unknown field %.40q", field)
	case field == "":
		return fmt.Sprintf("got %s, want an object", bodyKind)
	case misfit.GoType.Kind() == reflect.Int:
		return field + ": want a whole number"
	case misfit.GoType.Kind() == reflect.Slice:
		return field + ": want a list"
	case misfit.GoType.Kind() == reflect.Struct || misfit.GoType.Kind() == reflect.Map:
		return field + ": want an object"
	default:
		return fmt.Sprintf("%s: want a %s", field, misfit.GoType.Kind())
	}
}
