package api_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/tasks"
)

func TestWorkflowVersions(t *testing.T) {
	s := newStack(t)
	edited := strings.Replace(expense, "5000", "100", 1)
	s.With("Content-Type", "application/json").Put("/v1/workflows/expense", "\uFEFF"+strings.ReplaceAll(edited, "\n", "\r\n")).
		Want(http.StatusOK, `{"name":"expense","version":2}`)
	s.Get("/v1/workflows/expense").Want(http.StatusOK, `"version":2`, `"when":"amount > 100"`)
	first := apitest.Read[struct{ Source string }](s.Get("/v1/workflows/expense?version=1"), http.StatusOK)
	if first.Source != expense {
		t.Errorf("source = %q", first.Source)
	}
	s.With("Content-Type").Put("/v1/workflows/expense", expense).Want(http.StatusOK, `"version":1`)
	s.Get("/v1/workflows?limit=1").Want(http.StatusOK, `{"items":[{"name":"expense","version":1}],"next":"expense"}`)
	s.Get("/v1/workflows?cursor=expense").Want(http.StatusOK, `{"items":[{"name":"nap","version":1},{"name":"parcel","version":1}],"next":""}`)
	refused(t, s.Get("/v1/workflows/expense?version=9"), http.StatusNotFound, "expense")
}

func TestStartIsIdempotentByID(t *testing.T) {
	s := newStack(t)
	const start = `{"workflow": "expense", "id": "a", "input": {"amount": 10}}`
	s.As("bob").Post("/v1/runs", start).Want(http.StatusCreated, `"id":"a"`, `"starter":"bob"`)
	s.Post("/v1/runs?wait=1m", start).Want(http.StatusOK, `"status":"completed"`)
	refused(t, s.Post("/v1/runs", strings.Replace(start, "10", "11", 1)), http.StatusConflict, "another input")

	const unnamed = `{"workflow": "expense", "input": {"amount": 10}}`
	if one, two := settle(s.Caller, unnamed), settle(s.Caller, unnamed); one.ID == two.ID || one.Starter != "" {
		t.Errorf("IDs %q and %q, starter %q", one.ID, two.ID, one.Starter)
	}
}

func TestUsersJSONPassesThrough(t *testing.T) {
	s := newStack(t)
	const odd = `{"z":9223372036854775807,"a":[],"text":"<b>&é","tiny":1e-7}`
	s.Post("/v1/runs?wait=1m", "\uFEFF"+`{"workflow":"expense","id":"a","input":{"amount":5000.10,"odd":`+odd+"}}\r\n").
		Want(http.StatusCreated, `"amount":5000.10`, `"odd":`+odd)
	approval := s.onlyApproval("a")
	s.Post("/v1/approvals/"+approval+"/approve", "\uFEFF"+`{"data":`+odd+`}`).Want(http.StatusOK, `"data":`+odd, `"with":{"amount":5000.10}`)
	reply := s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"booked":5000.10`, `"status":"completed"`)
	if strings.Contains(reply.Body, "$schema") || reply.Header.Get("Content-Type") != "application/json" {
		t.Errorf("%v: %s", reply.Header, reply.Body)
	}
	s.Get("/v1/runs/a/events").Want(http.StatusOK, `"odd":`+odd, `"value":`+odd)
}

// onlyApproval returns the ID of a run's one open approval, escaped for a path.
func (s *stack) onlyApproval(run string) string {
	s.t.Helper()
	page := apitest.Read[flow.Page[flow.ApprovalTask]](s.Get("/v1/approvals?run="+url.QueryEscape(run)), http.StatusOK)
	if len(page.Items) != 1 || page.Items[0].Run != run {
		s.t.Fatalf("approvals of %q: %+v", run, page.Items)
	}
	return url.PathEscape(page.Items[0].ID)
}

func TestAnyTextIsAnID(t *testing.T) {
	s := newStack(t)
	for _, id := range []string{"po/2026/17", "a/events", "../x", "a//b/", "/a", "50% & more?#+;", "注文 {1}", "%2F", "*"} {
		settle(s.Caller, fmt.Sprintf(`{"workflow": "expense", "id": %q, "input": {"amount": 6000}}`, id))
		s.Post("/v1/approvals/"+s.onlyApproval(id)+"/approve", "").Want(http.StatusOK)
		run := apitest.Read[flow.Run](s.Get("/v1/runs/"+url.PathEscape(id)+"?wait=1m"), http.StatusOK)
		if run.ID != id || run.Status != flow.Completed {
			t.Errorf("%q: got %q, %s", id, run.ID, run.Status)
		}
	}
}

func TestDecisions(t *testing.T) {
	s := newStack(t)
	bob, alice, eve := s.As("bob", "managers"), s.As("alice", "staff", "managers"), s.As("eve", "staff")
	settle(bob, `{"workflow": "expense", "id": "a", "input": {"amount": 6000}}`)
	settle(s.Caller, `{"workflow": "expense", "id": "b", "input": {"amount": 6000}}`)
	for name, c := range map[string]struct {
		apitest.Caller
		sees int
	}{"admin": {s.Caller, 2}, "alice": {alice, 2}, "bob": {bob, 1}, "eve": {eve, 0}} {
		if page := apitest.Read[flow.Page[flow.ApprovalTask]](c.Get("/v1/approvals"), http.StatusOK); len(page.Items) != c.sees {
			t.Errorf("%s sees %d approvals, want %d", name, len(page.Items), c.sees)
		}
	}

	a, b := "/v1/approvals/"+s.onlyApproval("a"), "/v1/approvals/"+s.onlyApproval("b")
	refused(t, eve.Post(a+"/approve", ""), http.StatusForbidden, "assignees")
	refused(t, bob.Post(a+"/approve", ""), http.StatusForbidden, "started this run")
	for range 2 {
		alice.Post(a+"/approve", `{"comment": "fine"}`).Want(http.StatusOK, `"status":"approved"`, `"actor":"alice"`, `"comment":"fine"`)
	}
	refused(t, s.Post(a+"/reject", ""), http.StatusConflict, "alice")
	s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"approved_by":"alice"`)

	s.Post(b+"/reject", "\n").Want(http.StatusOK, `"actor":"admin"`)
	s.Get(b).Want(http.StatusOK, `"status":"rejected"`)
	s.Get("/v1/runs/b?wait=1m").Want(http.StatusOK, `"status":"rejected"`)
	s.Get("/v1/approvals").Want(http.StatusOK, `"items":[]`)
}

func TestCancel(t *testing.T) {
	s := newStack(t)
	s.Post("/v1/runs", `{"workflow": "nap", "id": "a"}`).Want(http.StatusCreated)
	s.As("bob").Post("/v1/runs/a/cancel", `{"comment": "not needed"}`).Want(http.StatusOK, `"status":"cancelled"`)
	s.Get("/v1/runs/a/events").Want(http.StatusOK, `"actor":"bob"`, `"comment":"not needed"`)
	settle(s.Caller, `{"workflow": "expense", "id": "b", "input": {"amount": 1}}`)
	refused(t, s.Post("/v1/runs/b/cancel", ""), http.StatusConflict, "completed")
}

func TestMissingVariableIsAnIncident(t *testing.T) {
	s := newStack(t)
	s.Put("/v1/workflows/loose", `
name: loose
start: check
nodes:
  check: {type: condition, next: [{when: amount > 5, to: large}, {to: small}]}
  large: {type: end, output: large}
  small: {type: end, output: small}`).Want(http.StatusOK)
	run := settle(s.Caller, `{"workflow": "loose", "id": "a"}`)
	if run.Status != flow.Blocked || len(run.Incidents) != 1 || !strings.Contains(run.Incidents[0].Message, "amount") {
		t.Fatalf("%+v", run)
	}
	s.Post("/v1/runs/a/retry", fmt.Sprintf(`{"incident": %q, "vars": {"amount": 9.0}}`, run.Incidents[0].ID)).Want(http.StatusOK, `"amount":9.0`)
	s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"output":"large"`)
}

func TestPanicIsAFailedAttempt(t *testing.T) {
	var calls atomic.Int32
	s := newStack(t, tasks.Define[struct{}, int]("fragile").Handle(func(context.Context, struct{}) (int, error) {
		calls.Add(1)
		panic(errors.New("out of ink"))
	}))
	s.Put("/v1/workflows/print", `
name: print
start: print
nodes:
  print: {type: action, action: fragile, retry: {attempts: 2, backoff: 1ms}, set: {pages: "${result}"}}`).Want(http.StatusOK)
	run := settle(s.Caller, `{"workflow": "print", "id": "a"}`)
	if len(run.Incidents) != 1 || run.Incidents[0].Kind != flow.FailurePanic || calls.Load() != 2 {
		t.Fatalf("%d calls: %+v", calls.Load(), run)
	}
	s.Post("/v1/runs/a/skip", `{"result": 18446744073709551615}`).Want(http.StatusOK)
	s.Get("/v1/runs/a?wait=1m").Want(http.StatusOK, `"status":"completed"`, `"pages":18446744073709551615`)
}

func TestListsArePaged(t *testing.T) {
	s := newStack(t)
	for _, id := range []string{"a", "b", "c"} {
		settle(s.Caller, `{"workflow": "expense", "id": "`+id+`", "input": {"amount": 1}}`)
	}
	settle(s.Caller, `{"workflow": "expense", "id": "parked", "input": {"amount": 6000}}`)
	s.Post("/v1/runs", `{"workflow": "nap"}`).Want(http.StatusCreated)

	var ids []string
	for _, run := range allPages[flow.RunSummary](s, "/v1/runs?workflow=expense&status=completed&limit=2") {
		ids = append(ids, run.ID)
	}
	if !slices.Equal(ids, []string{"c", "b", "a"}) {
		t.Errorf("runs = %v", ids)
	}
	events := allPages[flow.Event](s, "/v1/runs/a/events?limit=2")
	if last := events[len(events)-1]; last.Type != flow.RunEnded || last.Seq != len(events) {
		t.Errorf("%d events, ending in %+v", len(events), last)
	}
}

func allPages[T any](s *stack, path string) (items []T) {
	for cursor := ""; ; {
		page := apitest.Read[flow.Page[T]](s.Get(path+"&cursor="+url.QueryEscape(cursor)), http.StatusOK)
		if len(page.Items) > 2 {
			s.t.Errorf("%s: a page of %d", path, len(page.Items))
		}
		if items, cursor = append(items, page.Items...), page.Next; cursor == "" {
			return items
		}
	}
}

func TestStartContinuesTheCallersTrace(t *testing.T) {
	s := newStack(t)
	const trace = "0af7651916cd43dd8448eb211c80319c"
	settle(s.With("traceparent", "00-"+trace+"-b7ad6b7169203331-01"), `{"workflow": "expense", "id": "a", "input": {"amount": 1}}`)
	s.Get("/v1/runs/a/events?limit=1").Want(http.StatusOK, `"trace":"00-`+trace)
}
