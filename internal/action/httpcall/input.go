package httpcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// methods leaves out TRACE, which reflects credentials, and CONNECT.
var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

var errUnknownField = errors.New("unknown; the fields are endpoint, method, path, query, headers, body and callback")

// httpInput is a node's `with`. A null field counts as absent.
type httpInput struct {
	endpoint, method, path string
	query, headers         url.Values
	body                   json.RawMessage
	callback               time.Duration // how long to wait for one; 0 for none
}

func parseInput(raw json.RawMessage) (httpInput, error) {
	var with httpInput
	members, err := jsonx.Members(raw)
	if err != nil {
		return with, err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := with.set(name, members[name]); err != nil {
			return with, fmt.Errorf("field %q: %w", name, err)
		}
	}
	if with.endpoint == "" {
		return with, errors.New(`field "endpoint" is required`)
	}
	switch with.method = strings.ToUpper(with.method); {
	case with.method == "" && with.body != nil:
		with.method = http.MethodPost
	case with.method == "":
		with.method = http.MethodGet
	case !slices.Contains(methods, with.method):
		return with, fmt.Errorf(`field "method": expected one of %s`, strings.Join(methods, ", "))
	}
	return with, nil
}

func (with *httpInput) set(name string, value json.RawMessage) (err error) {
	if jsonx.Kind(value) == "null" {
		value = nil
	}
	switch name {
	case "endpoint":
		with.endpoint, err = text(value)
	case "method":
		with.method, err = text(value)
	case "path":
		with.path, err = text(value)
	case "query":
		with.query, err = textLists(value)
	case "headers":
		with.headers, err = textLists(value)
	case "body":
		with.body = value
	case "callback":
		with.callback, err = callbackTimeout(value)
	default:
		err = errUnknownField
	}
	return err
}

const defaultCallbackTimeout = 24 * time.Hour

func callbackTimeout(value json.RawMessage) (time.Duration, error) {
	switch string(value) {
	case "", "false":
		return 0, nil
	case "true":
		return defaultCallbackTimeout, nil
	}
	timeout, err := graph.ParseDuration(jsonx.Text(value))
	return max(timeout, time.Millisecond), err
}

// text accepts a string, a number or a boolean.
func text(value json.RawMessage) (string, error) {
	if kind := jsonx.Kind(value); kind == "object" || kind == "list" {
		return "", fmt.Errorf("expected text, got %s", kind)
	}
	return jsonx.Text(value), nil
}

// textLists reads an object of texts or lists of them, leaving out nulls.
func textLists(object json.RawMessage) (url.Values, error) {
	lists := url.Values{}
	if object == nil {
		return lists, nil
	}
	members, err := jsonx.Members(object)
	if err != nil {
		return nil, err
	}
	for name, value := range members {
		items, err := jsonx.Items(value)
		if err != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			s, err := text(item)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", name, err)
			}
			if jsonx.Kind(item) != "null" {
				lists.Add(name, s)
			}
		}
	}
	return lists, nil
}
