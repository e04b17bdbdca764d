package httpcall

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/stride/stride/internal/config/named"
)

// Servers and proxies differ in what they read as a dot or a slash, and in how
// often they decode, so these cover every reading.
const (
	anyDot   = `(\.|%(25)*2e)`
	anySlash = `([/\\]|%(25)*(2f|5c))`
)

var (
	dotSegment  = regexp.MustCompile(`(?i)(^|` + anySlash + `) *` + anyDot + `+ *($|[;?#]|%(25)*(3b|3f|23|20|00)|` + anySlash + `)`)
	anotherHost = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*:)?[/\\]{2}`)
	// unfitForPath is what RFC 3986 allows in a path only when it is escaped.
	unfitForPath = regexp.MustCompile(`[^\w/%.~!$&'()*+,;=:@-]+`)

	// routingHeaders make a proxy send a request to another host or path.
	routingHeaders = regexp.MustCompile(`(?i)^((x.)?host|forwarded|x.forwarded.+|x.(original|rewrite).(ur[il]|host)|proxy.+)$`)
)

// request builds a call that stays under the endpoint's base URL.
func (e *endpoint) request(ctx context.Context, with httpInput) (*http.Request, error) {
	target := e.base
	if err := appendPath(&target, with.path); err != nil {
		return nil, fmt.Errorf(`field "path": %w`, err)
	}
	if err := e.appendQuery(&target, with.query); err != nil {
		return nil, fmt.Errorf(`field "query": %w`, err)
	}
	headers, err := e.headersWith(with.headers)
	if err != nil {
		return nil, fmt.Errorf(`field "headers": %w`, err)
	}
	body, err := encodeBody(with.body, headers)
	if err != nil {
		return nil, fmt.Errorf(`field "body": %w`, err)
	}
	request, err := http.NewRequestWithContext(ctx, with.method, "", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL, request.Header, request.Host = &target, headers, headers.Get("Host")
	return request, nil
}

// appendPath keeps the escapes that path has, such as %2F, and adds those it lacks.
func appendPath(target *url.URL, path string) error {
	if path == "" {
		return nil
	}
	if err := checkPath(path); err != nil {
		return err
	}
	path = unfitForPath.ReplaceAllStringFunc(strings.TrimPrefix(path, "/"), url.PathEscape)
	target.RawPath = strings.TrimSuffix(target.EscapedPath(), "/") + "/" + path
	target.Path, _ = url.PathUnescape(target.RawPath) // checkPath has seen that it decodes
	return nil
}

func checkPath(path string) error {
	plain, err := url.PathUnescape(path)
	switch folded := norm.NFKC.String(plain); {
	case err != nil:
		return errors.New("holds a % that begins no escape; write %25")
	case !utf8.ValidString(plain) || strings.ContainsFunc(plain, unicode.IsControl):
		return errors.New("holds a control character or invalid UTF-8")
	case anotherHost.MatchString(path):
		return errors.New("names a host; give only the part after the endpoint's base URL")
	case dotSegment.MatchString(folded):
		return errors.New(`holds a "." or ".." segment`)
	case strings.ContainsAny(path, "?#"):
		return errors.New("holds ? or #; put parameters in `query`")
	}
	return nil
}

func (e *endpoint) appendQuery(target *url.URL, query url.Values) error {
	for name := range query {
		if hasField(e.query, name) {
			return fmt.Errorf("%q is set by the endpoint", name)
		}
	}
	if target.RawQuery != "" && len(query) > 0 {
		target.RawQuery += "&"
	}
	target.RawQuery += query.Encode()
	return nil
}

func (e *endpoint) headersWith(extra url.Values) (http.Header, error) {
	headers := e.headers.Clone()
	for name, values := range extra {
		if routingHeaders.MatchString(name) || hasField(e.headers, name) {
			return nil, fmt.Errorf("only the endpoint may set %q", name)
		}
		if err := addHeader(headers, name, values); err != nil {
			return nil, err
		}
	}
	return headers, nil
}

// hasField ignores letter case and -/_, as some servers do.
func hasField(fields map[string][]string, name string) bool {
	for field := range fields {
		if named.Same(field, name) {
			return true
		}
	}
	return false
}
