// Package apitest calls Stride's HTTP API from tests, as any HTTP client would.
package apitest

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Token is the admin token of every scheduler under test.
const Token = "token-for-tests"

// Caller sends requests with fixed headers. It is safe for concurrent use.
type Caller struct {
	tb     testing.TB
	base   string
	header http.Header
}

// New returns a caller with the admin token and curl's default Content-Type.
func New(tb testing.TB, addr string) Caller {
	return Caller{tb, "http://" + addr, http.Header{
		"Authorization": {"Bearer " + Token},
		"Content-Type":  {"application/x-www-form-urlencoded"},
	}}
}

// With returns a caller that sends these values for a header, or none.
func (c Caller) With(name string, values ...string) Caller {
	c.header = c.header.Clone()
	c.header[http.CanonicalHeaderKey(name)] = values
	return c
}

// As returns a caller that acts for a person.
func (c Caller) As(person string, groups ...string) Caller {
	return c.With("Stride-Actor", person).With("Stride-Groups", strings.Join(groups, ", "))
}

// WithCookies returns a caller with no token, and the cookies that a reply set.
func (c Caller) WithCookies(r Reply) Caller {
	var pairs []string
	for _, cookie := range r.Cookies() {
		pairs = append(pairs, cookie.Name+"="+cookie.Value)
	}
	return c.With("Authorization").With("Cookie", strings.Join(pairs, "; "))
}

// Cookies returns those that the reply set, and not those that it removed.
func (r Reply) Cookies() []*http.Cookie {
	return slices.DeleteFunc((&http.Response{Header: r.Header}).Cookies(), func(c *http.Cookie) bool { return c.MaxAge < 0 })
}

// Reply is an answer. A request that failed has Status 0, and its error as Body.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	tb   testing.TB
	call string
}

// Get sends a GET.
func (c Caller) Get(path string) Reply { return c.Send(http.MethodGet, path, nil) }

// Post sends a POST.
func (c Caller) Post(path, body string) Reply {
	return c.Send(http.MethodPost, path, strings.NewReader(body))
}

// Put sends a PUT.
func (c Caller) Put(path, body string) Reply {
	return c.Send(http.MethodPut, path, strings.NewReader(body))
}

// With no idle connections, none can outlive the scheduler that a test stops.
var httpClient = &http.Client{
	Transport: &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if next.Response.StatusCode == http.StatusSeeOther { // a step of a login, which tests take themselves
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// Send sends any request.
func (c Caller) Send(method, path string, body io.Reader) Reply {
	reply := Reply{tb: c.tb, call: method + " " + path}
	if err := c.exchange(c.tb.Context(), method, path, body, &reply); err != nil {
		reply.Status, reply.Body = 0, err.Error()
	}
	return reply
}

func (c Caller) exchange(ctx context.Context, method, path string, body io.Reader, reply *Reply) error {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	reply.Status, reply.Header, reply.Body = response.StatusCode, response.Header, string(data)
	return err
}

// Want ends the test unless the reply has this status and holds each text.
func (r Reply) Want(status int, texts ...string) Reply {
	r.tb.Helper()
	if r.Status != status {
		r.tb.Fatalf("%s: status %d, want %d: %.500s", r.call, r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.tb.Fatalf("%s: no %s in %.1000s", r.call, text, r.Body)
		}
	}
	return r
}

// Read decodes a reply, which must have this status.
func Read[T any](r Reply, status int) (value T) {
	r.tb.Helper()
	if err := json.Unmarshal([]byte(r.Want(status).Body), &value); err != nil {
		r.tb.Fatalf("%s: %v in %.500s", r.call, err, r.Body)
	}
	return value
}
