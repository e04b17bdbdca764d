package tasks

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stride/stride/internal/config/named"
)

// Endpoint is what `endpoint: name` stands for in an `http` action, so that a
// definition holds no host and no secret.
type Endpoint struct {
	URL     string      // the base; no call leaves it
	Headers http.Header // sent with every call, and never recorded
	Limit   Limit
}

// EndpointsFromEnv reads endpoints from a list such as os.Environ(), keyed by
// their names in lower case with underscores. STRIDE_ENDPOINT_<NAME> is the base
// URL, and STRIDE_ENDPOINT_<NAME>_HEADERS holds `Name: value` lines or a JSON
// object. _RATE, such as 50/s, and _CONCURRENCY are its Limit. An empty variable
// counts as unset. Errors quote no value.
func EndpointsFromEnv(environ []string) (map[string]Endpoint, error) {
	settings, err := named.Endpoint.FromEnv(environ)
	if err != nil {
		return nil, err
	}
	endpoints := map[string]Endpoint{}
	for name, setting := range settings {
		headers, err := parseHeaders(setting.Companion)
		if err != nil {
			return nil, fmt.Errorf("%s%s: %w", named.Endpoint.Variable(name), named.Endpoint.Suffix, err)
		}
		endpoints[name] = Endpoint{URL: setting.URL, Headers: headers, Limit: Limit(setting.Limit)}
	}
	return endpoints, nil
}

func parseHeaders(text string) (http.Header, error) {
	headers := http.Header{}
	if strings.HasPrefix(text, "{") {
		var object map[string]string
		if json.Unmarshal([]byte(text), &object) != nil { // its error may quote a secret
			return nil, errors.New("expected a JSON object whose values are strings")
		}
		for name, value := range object {
			headers.Add(name, value)
		}
		return headers, nil
	}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !ok || !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("line %d: expected `Name: value`", i+1)
		}
		headers.Add(name, strings.TrimSpace(value))
	}
	return headers, nil
}
