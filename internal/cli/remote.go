package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// hold is how long the API is asked to keep back a run that is still going.
const hold = "10s"

// httpClient follows no redirect, so a token goes only where it was meant to.
var httpClient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// remote is a scheduler's HTTP API.
type remote struct {
	base, token string
	actor       flow.Actor
}

// as returns the API as it answers to a person.
func (r remote) as(name string, groups ...string) *remote {
	r.actor = flow.Actor{Name: name, Groups: groups}
	return &r
}

// route builds a path below /v1 from segments that may hold any text.
func route(query url.Values, segments ...string) string {
	path := "/v1"
	for _, segment := range segments {
		path += "/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E") // ".." is a name too
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return path
}

// answer is a reply of the API, decoded and as it came.
type answer[T any] struct {
	value   T
	raw     []byte
	created bool
}

func get[T any](ctx context.Context, r *remote, path string) (answer[T], error) {
	return call[T](ctx, r, http.MethodGet, path, nil)
}

func post[T, Body any](ctx context.Context, r *remote, path string, body Body) (answer[T], error) {
	return send[T](ctx, r, http.MethodPost, path, body)
}

func send[T, Body any](ctx context.Context, r *remote, method, path string, body Body) (answer[T], error) {
	encoded, err := jsonx.Encode(body)
	if err != nil {
		return answer[T]{}, err
	}
	return call[T](ctx, r, method, path, encoded)
}

// remove sends a DELETE, whose answer has no body.
func (t *terminal) remove(ctx context.Context, api *remote, path, done string) error {
	_, err := call[struct{}](ctx, api, http.MethodDelete, path, nil)
	if err == nil {
		t.emit([]byte("{}"))
		t.say("%s", done)
	}
	return err
}

func call[T any](ctx context.Context, r *remote, method, path string, body []byte) (a answer[T], err error) {
	request, err := r.request(ctx, method, path, body)
	if err != nil {
		return a, err
	}
	return exchange[T](r, request)
}

func exchange[T any](r *remote, request *http.Request) (a answer[T], err error) {
	reply, err := httpClient.Do(request)
	if err != nil {
		return a, r.unanswered(request, err)
	}
	defer reply.Body.Close()
	if a.raw, err = io.ReadAll(reply.Body); err != nil {
		return a, r.unanswered(request, err)
	}
	if reply.StatusCode/100 != 2 {
		return a, r.refused(request, reply.StatusCode, a.raw)
	}
	if reply.StatusCode != http.StatusNoContent && json.Unmarshal(a.raw, &a.value) != nil {
		return a, r.notStride(reply.StatusCode)
	}
	a.created = reply.StatusCode == http.StatusCreated
	return a, nil
}

func (r *remote) request(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	header := request.Header
	header.Set("Accept", "application/json")
	if method == http.MethodPost {
		header.Set("Content-Type", "application/json")
	}
	if r.token != "" {
		header.Set("Authorization", "Bearer "+r.token)
	}
	if r.actor.Name != "" {
		header.Set("Stride-Actor", r.actor.Name)
	}
	if len(r.actor.Groups) > 0 {
		header.Set("Stride-Groups", strings.Join(r.actor.Groups, ","))
	}
	return request, nil
}

// eventsAfter returns all of a run's events after one seq, each decoded as a T.
func eventsAfter[T any](ctx context.Context, r *remote, run string, seq int) (events []T, err error) {
	for cursor := strconv.Itoa(seq); cursor != ""; {
		page, err := get[flow.Page[T]](ctx, r, route(url.Values{"cursor": {cursor}}, "runs", run, "events"))
		if err != nil {
			return nil, err
		}
		events, cursor = append(events, page.value.Items...), page.value.Next
	}
	return events, nil
}
