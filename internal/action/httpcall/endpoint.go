package httpcall

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/stride/stride/internal/action/redact"
	"github.com/stride/stride/internal/config/address"
	"github.com/stride/stride/tasks"
)

// ownHeaders are set by the action or by net/http, and by nobody else.
var ownHeaders = regexp.MustCompile(`(?i)^(idempotency.key|traceparent|tracestate|content.length|transfer.encoding|` +
	`accept.encoding|connection|keep.alive|upgrade|te|trailer|expect)$`)

// endpoint is a checked tasks.Endpoint.
type endpoint struct {
	name     string
	base     url.URL // without user or password
	query    url.Values
	headers  http.Header
	redactor *redact.Redactor // for credentials that a reply repeats
}

// newEndpoint takes secrets beyond those of the config. It quotes neither the URL
// nor a header's value in its errors.
func newEndpoint(name string, config tasks.Endpoint, secrets ...string) (*endpoint, error) {
	base, ok := address.Web(config.URL)
	if !ok || base.Fragment != "" {
		return nil, errors.New("expected a URL such as https://host/path")
	}
	query, err := url.ParseQuery(base.RawQuery)
	if err != nil {
		return nil, errors.New("the URL's query is malformed")
	}
	e := &endpoint{name: name, base: *base, query: query, headers: http.Header{}}
	for header, values := range config.Headers {
		if err := addHeader(e.headers, header, values); err != nil {
			return nil, err
		}
	}
	password, _ := base.User.Password()
	if base.User != nil && e.headers.Get("Authorization") == "" {
		e.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(base.User.Username()+":"+password)))
	}
	e.base.User = nil
	secrets = slices.Concat(secrets, secretsIn(e.headers), secretsIn(query), secretsInPath(base.Path),
		SecretsOfLogin(base.User.Username(), password))
	e.redactor = redact.New(secrets...)
	return e, nil
}

func addHeader(to http.Header, name string, values []string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("a header's name is empty, or holds a space or another forbidden character")
	}
	if ownHeaders.MatchString(name) {
		return fmt.Errorf("header %q is set by Stride", name)
	}
	for _, value := range values {
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %q holds a line break or another control character", name)
		}
		to.Add(name, value)
	}
	return nil
}
