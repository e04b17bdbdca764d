package actions

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/stride/stride/internal/address"
	"github.com/stride/stride/tasks"
)

// minSecretBytes keeps a short value from blotting out text that matches by chance.
const minSecretBytes = 8

var (
	// ownHeaders are set by the action or by net/http, and by nobody else.
	ownHeaders = regexp.MustCompile(`(?i)^(idempotency.key|traceparent|tracestate|content.length|transfer.encoding|` +
		`accept.encoding|connection|keep.alive|upgrade|te|trailer|expect)$`)

	secretNames   = regexp.MustCompile(`(?i)cookie|authoriz|authentic|secret|passw|credential|session|signature|token|(auth|key|sig|jwt)$`)
	harmlessNames = regexp.MustCompile(`(?i)page|next|continuation|idempotency|ratelimit`)
)

// namesSecret reports whether a header or parameter is named like a credential.
func namesSecret(name string) bool {
	return secretNames.MatchString(name) && !harmlessNames.MatchString(name)
}

// endpoint is a checked tasks.Endpoint.
type endpoint struct {
	name     string
	base     url.URL // without user or password
	query    url.Values
	headers  http.Header
	secrets  []string
	redactor *strings.Replacer // for credentials that a reply repeats
}

// newEndpoint quotes neither the URL nor a header's value in its errors.
func newEndpoint(name string, config tasks.Endpoint) (*endpoint, error) {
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
	e.conceal(slices.Concat(secretsIn(e.headers), secretsIn(query), []string{password})...)
	return e, nil
}

// conceal adds to what is kept out of results and errors.
func (e *endpoint) conceal(secrets ...string) {
	e.secrets = append(e.secrets, secrets...)
	e.redactor = NewRedactor(e.secrets...)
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

func secretsIn(fields map[string][]string) (secrets []string) {
	for name, values := range fields {
		if !namesSecret(name) {
			continue
		}
		for _, value := range values {
			_, afterScheme, _ := strings.Cut(value, " ")
			secrets = append(secrets, value, afterScheme, url.QueryEscape(value))
		}
	}
	return secrets
}

// NewRedactor blots out secrets in what a server says.
func NewRedactor(secrets ...string) *strings.Replacer {
	// Longest first, as one secret may begin with another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}
