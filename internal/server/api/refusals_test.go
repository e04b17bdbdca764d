package api_test

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/apitest"
)

// stored is every key of Stride's that holds data, with its value.
func (s *stack) stored() map[string]string {
	redis, ctx := s.redis.Client(), s.t.Context()
	keys, err := redis.Keys(ctx, "stride:*").Result()
	if err != nil || len(keys) == 0 {
		s.t.Fatalf("keys %v: %v", keys, err)
	}
	tasks := redis.Keys(ctx, "asynq:*:t:*").Val()
	values := map[string]string{}
	for _, key := range append(keys, tasks...) {
		if !strings.HasSuffix(key, ":reaper") { // a scheduler's own clock
			values[key] = redis.Dump(ctx, key).Val()
		}
	}
	return values
}

func TestBadInputCreatesNothing(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	s.Put("/v1/workflows/expense", expense).Want(http.StatusOK)
	before := s.stored()
	mebibytes := func(n int) string { return strings.Repeat("x", n<<20) }
	for _, c := range []struct {
		call, body string
		status     int
		cause      string
	}{
		{"PUT /v1/workflows/expense", "", 422, "empty"},
		{"PUT /v1/workflows/expense", "name: [", 422, "1:"},
		{"PUT /v1/workflows/other", expense, 422, `the URL has "other"`},
		{"PUT /v1/workflows/expense", expense + "#" + mebibytes(1), 413, "1 MiB"},
		{"POST /v1/runs", `{"workflow": "expense", "input": {"amount": "ten"}}`, 422, "amount"},
		{"POST /v1/runs?wait=1s", `{"workflow": "expense", "id": "a"}`, 422, "amount"},
		{"POST /v1/runs", `{"workflow": "expense", "input": [1]}`, 422, "object"},
		{"POST /v1/runs", `{"workflow": "expanse", "input": {"amount": 1}}`, 404, "expanse"},
		{"POST /v1/runs", `{"input": {"amount": 1}}`, 422, "no workflow"},
		{"POST /v1/runs", `{"workflow": "expense", "ID": "a", "input": {"amount": 1}}`, 422, `unknown field "ID"`},
		{"POST /v1/runs", `{"workflow": "expense", "id": "a~1", "input": {"amount": 1}}`, 422, "~"},
		{"POST /v1/runs", `{"workflow": "expense", "input": {"amount": 1, "amount": 9000}}`, 422, "duplicate key"},
		{"POST /v1/runs", `{"workflow": "expense",`, 422, "line 1"},
		{"POST /v1/runs", ``, 422, "end of input"},
		{"POST /v1/runs", `{"workflow": "expense", "input": {"amount": 1, "x": "` + mebibytes(4) + `"}}`, 413, "4 MiB"},
		{"POST /v1/runs", `{"workflow": "expense", "input": {"amount": 1, "x": "` + mebibytes(5) + `"}}`, 413, "4 MiB"},
		{"POST /v1/runs?wait=soon", `{"workflow": "expense", "input": {"amount": 1}}`, 422, "soon"},
		{"POST /v1/runs/a/cancel", `{"coment": "x"}`, 422, `unknown field "coment"`},
		{"POST /v1/runs/a/cancel", `{"comment": 1}`, 422, "comment: want a string"},
		{"POST /v1/runs/batch", `{"op": "retry", "filter": "expense"}`, 422, "filter: want an object"},
		{"POST /v1/drafts/try", `{"outcomes": []}`, 422, "outcomes: want an object"},
		{"POST /v1/runs/a/skip", `[]`, 422, "want an object"},
		{"POST /v1/runs/a/retry", `{"vars": 1}`, 422, "vars"},
		{"POST /v1/runs/a/retry", ``, 404, `"a"`},
		{"POST /v1/runs", `{"workflow": "expense", "paused": "yes"}`, 422, "paused"},
		{"POST /v1/runs/a/pause", ``, 404, `"a"`},
		{"POST /v1/runs/a/step", `{"count": 2}`, 422, `unknown field "count"`},
		{"POST /v1/runs/a/step?wait=soon", ``, 422, "soon"},
		{"POST /v1/runs/a/fork", ``, 422, "superstep is required"},
		{"POST /v1/runs/a/fork", `{"superstep": null}`, 422, "superstep is required"},
		{"POST /v1/runs/a/fork", `{"superstep": 1.5}`, 422, "superstep: want a whole number"},
		{"POST /v1/runs/a/fork", `{"superstep": 0}`, 404, `"a"`},
		{"POST /v1/runs/a/signals/b", `{"a": 1`, 422, "line 1"},
		{"POST /v1/runs/a/signals/b", `"` + mebibytes(5) + `"`, 413, "4 MiB"},
		{"POST /v1/runs/a/signals/b", ``, 404, `"a"`},
		{"POST /v1/approvals/a~1/approve", `{"comment": "a", "comment": "b"}`, 422, "duplicate key"},
		{"POST /v1/approvals/a~1/reject", ``, 404, `"a`},
		{"POST /v1/approvals/a~1/transfer", `{"data": 1}`, 422, `unknown field "data"`},
		{"POST /v1/approvals/a~1/claim", `{"seat": "1"}`, 422, "seat: want a whole number"},
		{"POST /v1/approvals/batch", `{"decision": "transfer", "ids": []}`, 422, "approve or reject"},
		{"POST /v1/approvals/batch", `{"decision": "approve"}`, 422, "ids is required"},
		{"POST /v1/approvals/batch", `{"decision": "approve", "ids": "a~1"}`, 422, "ids: want a list"},
		{"POST /v1/approvals/batch", `{"decision": "approve", "ids": [1]}`, 422, "ids/0: want a string"},
		{"POST /v1/approvals/batch", `{"decision": "approve", "ids": [` + strings.Repeat(`"a~1",`, 1000) + `"a~1"]}`, 413, "1000"},
		{"GET /v1/approvals?box=sent", ``, 422, "waiting, decided or copied"},
		{"PUT /v1/people/ann/proxy", `{"to": "bob", "until": "2130-01-01"}`, 422, "until: time \"2130-01-01\" has no time zone"},
		{"PUT /v1/people/ann/proxy", `{"to": "bob"}`, 422, "until"},
		{"PUT /v1/people/group:x/proxy", `{"to": "bob", "until": "2130-01-01T00:00:00Z"}`, 422, "a person"},
		{"POST /v1/people/ann/handover", ``, 422, "to"},
		{"POST /v1/tokens", `{"name": "ann", "role": "root"}`, 422, "role"},
		{"DELETE /v1/tokens/none", ``, 404, "token"},
		{"GET /v1/approvals/a", ``, 404, `"a"`},
		{"GET /v1/approvals?run=50%", ``, 400, "query"},
		{"GET /v1/runs/a?wait=1m", ``, 404, `"a"`},
		{"GET /v1/runs/a?wait=-1s", ``, 422, "wait"},
		{"GET /v1/runs/a/events", ``, 404, `"a"`},
		{"GET /v1/runs?status=done", ``, 422, "completed"},
		{"GET /v1/runs?stauts=failed", ``, 422, "stauts"},
		{"GET /v1/runs?limit=1001", ``, 422, "1000"},
		{"GET /v1/runs?limit=many", ``, 422, "limit"},
		{"GET /v1/runs?cursor=nonsense", ``, 422, "cursor"},
		{"GET /v1/workflows/other", ``, 404, "other"},
		{"GET /v2/runs", ``, 404, "no route"},
		{"GET /docs", ``, 404, "no route"},
		{"DELETE /v1/runs", ``, 405, "GET or POST"},
	} {
		t.Run(c.call, func(t *testing.T) {
			method, path, _ := strings.Cut(c.call, " ")
			body := io.MultiReader(strings.NewReader(c.body)) // of unknown length, so that the server must count
			refused(t, apitest.New(t, s.addr).Send(method, path, body), c.status, c.cause)
		})
	}
	refused(t, s.As("").Post("/v1/runs", `{"workflow": "expense", "input": {"amount": 1}}`), 400, "Stride-Actor")
	refused(t, s.As("user:bob").Post("/v1/runs", `{"workflow": "expense", "input": {"amount": 1}}`), 422, `without "user:"`)
	refused(t, s.With("Stride-Actor", "a", "b").Get("/v1/approvals"), 400, "Stride-Actor")
	if after := s.stored(); !maps.Equal(before, after) {
		t.Errorf("Redis changed: keys %v became %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}

func TestEveryFaultOfADefinitionIsListed(t *testing.T) {
	s := newStack(t)
	p := refused(t, s.Put("/v1/workflows/bad", `name: bad
start: a
nodes:
  a: {type: action, action: echo, nxet: b}
  b: {type: end, stage: paid}
  c: {type: condition, next: [{when: "1 +", to: nowhere}]}
`), http.StatusUnprocessableEntity, "nxet")
	var listed strings.Builder
	for _, fault := range p.Errors {
		if fault.Column == 0 {
			t.Errorf("no column: %+v", fault)
		}
		fmt.Fprintln(&listed, fault)
	}
	for _, want := range []string{"4:35: ", "nxet", "\n5:", "paid", "\n6:", "when", "nowhere"} {
		if !strings.Contains(listed.String(), want) {
			t.Errorf("no %q in:\n%s", want, &listed)
		}
	}
	refused(t, s.Get("/v1/workflows/bad"), http.StatusNotFound, "bad")
}

func TestHugeBodyIsRefusedUnread(t *testing.T) {
	s := newStack(t)
	conn, err := net.Dial("tcp", s.addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/runs HTTP/1.1\r\nHost: stride\r\nAuthorization: Bearer %s\r\nContent-Length: 1000000000\r\n\r\n", apitest.Token)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("status %d", response.StatusCode)
	}
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	s := newStack(t)
	routes := append(s.document().routes(), "GET /openapi.json", "GET /unknown", "GET /healthz/../v1/runs")
	strangers := []apitest.Caller{
		s.With("Authorization"),
		s.With("Authorization", "Bearer"),
		s.With("Authorization", "Bearer "+apitest.Token+"x"),
		s.With("Authorization", "Basic "+apitest.Token),
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		if path == "/v1/session" { // it is how one gets in
			continue
		}
		for _, stranger := range strangers {
			reply := stranger.Send(method, path, nil)
			if path == "/healthz" || path == "/readyz" {
				reply.Want(http.StatusOK)
			} else if refused(t, reply, http.StatusUnauthorized, ""); reply.Header.Get("WWW-Authenticate") != "Bearer" {
				t.Errorf("%s: headers %v", route, reply.Header)
			}
		}
	}
	s.With("Authorization", "bearer "+apitest.Token).Get("/v1/runs").Want(http.StatusOK)
}

func TestNoTokenLetsNoOneIn(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, " ")
	for _, credentials := range []string{"", "Bearer", "Bearer  ", "Bearer " + apitest.Token} {
		refused(t, s.With("Authorization", credentials).Get("/v1/runs"), http.StatusUnauthorized, "STRIDE_ADMIN_TOKEN")
	}
	if !s.log.has("STRIDE_ADMIN_TOKEN") {
		t.Error("the log does not say how to set a token")
	}
}
