package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/manualtest"
)

type document struct {
	Paths map[string]map[string]json.RawMessage
}

func (s *stack) document() document {
	return apitest.Read[document](s.Get("/openapi.json"), http.StatusOK)
}

func (d document) routes() (routes []string) {
	for path, methods := range d.Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(routes)
	return routes
}

// schemaCheck returns what checks a body against a place among the document's paths.
func (s *stack) schemaCheck() func(body string, place ...string) {
	t, compiler := s.t, jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:api", parse(t, s.Get("/openapi.json").Body)); err != nil {
		t.Fatal(err)
	}
	return func(body string, place ...string) {
		t.Helper()
		for i, part := range place {
			place[i] = url.PathEscape(strings.ReplaceAll(part, "/", "~1"))
		}
		schema, err := compiler.Compile("urn:api#/paths/" + strings.Join(place, "/") + "/schema")
		if err == nil {
			err = schema.Validate(parse(t, body))
		}
		if err != nil {
			t.Errorf("%v\nin %s", err, body)
		}
	}
}

// TestEveryCallWithEveryRole checks each route's usual traffic, and this the rest.
func TestDocumentDescribesRealTraffic(t *testing.T) {
	s := newStack(t)
	check := s.schemaCheck()
	s.Put("/v1/workflows/broken", `{name: broken, start: a, nodes: {a: {type: action, action: echo, with: {x: "${x}"}}}}`).Want(http.StatusOK)
	settle(s.Caller, `{"workflow": "broken", "id": "b"}`)
	settle(s.Caller, `{"workflow": "expense", "id": "a", "input": {"amount": 6000}}`)
	approval := s.onlyApproval("a")

	for _, c := range []struct{ route, id, body, status string }{
		{"GET /healthz", "", "", "200"},
		{"GET /readyz", "", "", "200"},
		{"PUT /v1/workflows/{name}", "nap", nap, "200"},
		{"PUT /v1/workflows/{name}", "nap", `{"name": "nap"}`, "default"},
		{"GET /v1/workflows/{name}", "nap", "", "200"},
		{"GET /v1/workflows", "", "", "200"},
		{"POST /v1/runs", "", `{"workflow": "nap", "id": "c", "input": {}}`, "201"},
		{"POST /v1/runs", "", `{"workflow": "nap", "id": "c"}`, "200"},
		{"GET /v1/runs/{id}", "b", "", "200"},
		{"POST /v1/runs/{id}/retry", "b", `{"vars": {"y": 1}}`, "200"},
		{"POST /v1/runs/{id}/skip", "unknown", `{"incident": "1", "result": []}`, "default"},
		{"POST /v1/runs/{id}/pause", "c", "", "200"},
		{"POST /v1/runs/{id}/step", "c", "", "200"},
		{"POST /v1/runs/{id}/resume", "c", "", "200"},
		{"POST /v1/runs/{id}/fork", "a", `{"superstep": 0, "id": "f", "vars": {"amount": 1}, "paused": true}`, "201"},
		{"POST /v1/runs/{id}/fork", "a", `{"superstep": 0, "id": "f", "vars": {"amount": 1}, "paused": true}`, "200"},
		{"POST /v1/runs", "", `{"workflow": "parcel", "id": "parcel", "paused": true}`, "201"},
		{"POST /v1/runs/{id}/signals/{name}", "parcel", `[1, "any JSON"]`, "202"},
		{"POST /v1/runs/{id}/cancel", "c", `{"comment": "no"}`, "200"},
		{"GET /v1/runs", "", "", "200"},
		{"GET /v1/approvals", "", "", "200"},
		{"POST /v1/approvals/{id}/reject", approval, `{"comment": "no", "data": {"a": 1}}`, "200"},
		{"POST /v1/approvals/{id}/approve", approval, `{}`, "default"},
		{"GET /v1/approvals/{id}", approval, "", "200"},
		{"GET /v1/runs/{id}/events", "a", "", "200"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		reply := s.Send(method, strings.NewReplacer("{id}", c.id, "{name}", c.id).Replace(path), strings.NewReader(c.body))
		if c.status != "default" && c.status != strconv.Itoa(reply.Status) {
			t.Fatalf("%s: %d %s", c.route, reply.Status, reply.Body)
		}
		if method = strings.ToLower(method); c.body != "" {
			check(c.body, path, method, "requestBody", "content", "application/json")
		}
		check(reply.Body, path, method, "responses", c.status, "content", reply.Header.Get("Content-Type"))
	}
}

func parse(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestManualListsEveryRouteAndItsExamplesWork(t *testing.T) {
	s, manual := newStack(t), manualtest.Read(t, "docs/api.md")
	for _, route := range s.document().routes() {
		if !strings.Contains(manual, "`"+route+"`") {
			t.Errorf("the manual lacks %s", route)
		}
	}
	for _, example := range manualtest.Cover(t, "docs/api.md", "http").All() {
		s.replay(example)
	}
}

// replay sends a request as the manual writes it. Its last line is a comment
// with the status, and parts of the answer between ellipses.
func (s *stack) replay(example string) {
	request, expected, _ := strings.Cut(example, "\n# ")
	head, body, _ := strings.Cut(request, "\n\n")
	lines := strings.Split(strings.TrimSpace(head), "\n")
	caller := s.Caller
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		caller = caller.With(name, value)
	}
	var status int
	if _, err := fmt.Sscan(expected, &status); err != nil {
		s.t.Fatalf("%v in %s", err, example)
	}
	method, path, _ := strings.Cut(lines[0], " ")
	caller.Send(method, path, strings.NewReader(body)).Want(status, strings.Split(strings.TrimSpace(expected[3:]), "…")...)
}
