package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

func (s *stack) ask(starter apitest.Caller, run string) (approval string) {
	s.Put("/v1/workflows/review", review).Want(http.StatusOK)
	settle(starter, fmt.Sprintf(`{"workflow": "review", "id": %q, "input": {"salary": 90}}`, run))
	return s.onlyApproval(run)
}

func TestOnlyAdminsAndServicesActForOthers(t *testing.T) {
	s := newStack(t)
	for _, role := range []flow.Role{flow.RoleApprover, flow.RoleViewer} {
		ann := s.token("ann", role, "staff", "legal")
		ann.As("ann", "staff").Get("/v1/me").Want(http.StatusOK, `"name":"ann","groups":["legal","staff"]`, ann.ID)
		refused(t, ann.As("bob").Get("/v1/me"), http.StatusForbidden, "Stride-Actor")
		refused(t, ann.With("Stride-Groups", "staff", "managers").Get("/v1/me"), http.StatusForbidden, "Stride-Groups")
	}
	erp := s.token("erp", flow.RoleService, "managers")
	erp.As("bob").Get("/v1/me").Want(http.StatusOK, `"name":"bob","groups":[]`)
	refused(t, erp.Post("/v1/runs", `{"workflow": "nap", "paused": true}`), http.StatusForbidden, "pause")
	if run := settle(erp.Caller, `{"workflow": "parcel", "id": "p"}`); run.Starter != "" {
		t.Errorf("starter %q", run.Starter)
	}
	erp.Post("/v1/runs/p/cancel", "").Want(http.StatusOK)
	s.Get("/v1/runs/p/events").Want(http.StatusOK, `"actor":"erp"`)
}

func TestAdminForAPersonHasOnlyTheirRights(t *testing.T) {
	s := newStack(t)
	approval := "/v1/approvals/" + s.ask(s.As("bob"), "a")
	for _, call := range [][2]string{{approval + "/transfer", `{"to": "dan"}`}, {"/v1/people/dan/handover", `{"to": "max"}`}, {"/v1/runs/a/withdraw", ""}} {
		s.As("eve").Post(call[0], call[1]).Want(http.StatusForbidden)
		s.As("admin").Post(call[0], call[1]).Want(http.StatusForbidden)
		s.Post(call[0], call[1]).Want(http.StatusOK)
	}
	s.Get(approval).Want(http.StatusOK, `"assignee":"user:max"`, `"status":"cancelled"`)
}

func TestApproverSeesOnlyWhatInvolvesThem(t *testing.T) {
	s := newStack(t)
	bob, eve, cora := s.token("bob", flow.RoleApprover), s.token("eve", flow.RoleApprover), s.token("cora", flow.RoleApprover)
	probe := func() (bodies []string) {
		for _, path := range []string{"/v1/runs/a?wait=1m", "/v1/runs/a/events", "/v1/approvals?run=a", "/v1/approvals/a~5"} {
			bodies = append(bodies, eve.With("Accept", "text/event-stream").Get(path).Want(http.StatusNotFound).Body)
		}
		return append(bodies, eve.Post("/v1/approvals/batch", `{"decision": "reject", "ids": ["a~5"]}`).Want(http.StatusOK, `"status":404`).Body)
	}
	absent := probe()
	if id := s.ask(bob.Caller, "a"); id != "a~5" {
		t.Fatal(id)
	}
	if hidden := probe(); fmt.Sprint(hidden) != fmt.Sprint(absent) {
		t.Errorf("a hidden run reads\n%s, and a missing one\n%s", hidden, absent)
	}
	const repeat = `{"workflow": "review", "id": "a", "input": {"salary": 90}}`
	bob.Post("/v1/runs", repeat).Want(http.StatusOK, `"starter":"bob"`)
	rightGuess := eve.Post("/v1/runs", repeat).Want(http.StatusConflict, "is taken")
	eve.Post("/v1/runs", strings.Replace(repeat, "90", "91", 1)).Want(http.StatusConflict, rightGuess.Body)
	eve.Post("/v1/runs?wait=1m", `{"workflow": "nap", "id": "a"}`).Want(http.StatusConflict, rightGuess.Body)

	eve.Get("/v1/runs").Want(http.StatusOK, `"items":[]`)
	eve.Get("/v1/approvals").Want(http.StatusOK, `"items":[]`)
	eve.Get("/v1/runs?starter=bob").Want(http.StatusForbidden)
	bob.Get("/v1/runs").Want(http.StatusOK, `"id":"a"`)
	s.Get("/v1/runs?starter=eve").Want(http.StatusOK, `"items":[]`)
	cora.Get("/v1/approvals?box=copied").Want(http.StatusOK, `"id":"a~5"`)
	cora.Get("/v1/runs/a").Want(http.StatusOK)
	cora.Post("/v1/approvals/a~5/approve", "").Want(http.StatusForbidden)
	cora.Post("/v1/runs/a/withdraw", "").Want(http.StatusForbidden)

	s.Put("/v1/people/dan/proxy", `{"to": "eve", "until": "2130-01-01T00:00:00Z"}`).Want(http.StatusOK)
	s.Post("/v1/approvals/a~5/transfer", `{"to": "dan"}`).Want(http.StatusOK)
	eve.Post("/v1/approvals/a~5/reject", "").Want(http.StatusOK, `"for":"dan"`)
	s.Send(http.MethodDelete, "/v1/people/dan/proxy", nil).Want(http.StatusNoContent)
	eve.Get("/v1/runs/a").Want(http.StatusOK) // as someone who has voted
}

func TestBatchAnswersForEachItem(t *testing.T) {
	s := newStack(t)
	alice := s.token("alice", flow.RoleApprover, "managers")
	open, own, settled := s.ask(s.Caller, "open"), s.ask(alice.Caller, "own"), s.ask(s.Caller, "settled")
	s.As("max", "managers").Post("/v1/approvals/"+settled+"/reject", "").Want(http.StatusOK)
	for range 2 {
		reply := alice.Post("/v1/approvals/batch", fmt.Sprintf(`{"decision": "approve", "ids": [%q, %q, %q, "nonsense"]}`, open, own, settled))
		reply.Want(http.StatusOK, `{"items":[{"id":"open~5","status":200},{"id":"own~5","status":403,"detail":`,
			`{"id":"settled~5","status":409,`, "max", `{"id":"nonsense","status":404,`)
	}
	alice.Get("/v1/approvals?box=decided").Want(http.StatusOK, `"id":"open~5"`)
	if s.log.count(`target=own~5 status=403`) != 2 {
		t.Error("the refused item is not in the log")
	}
}

func TestLogNamesTheActorAndNoSecret(t *testing.T) {
	s := newStack(t)
	erp := s.token("erp", flow.RoleService)
	approval := s.ask(s.Caller, "a")
	erp.As("alice", "managers").Post("/v1/approvals/"+approval+"/approve", "").Want(http.StatusOK)
	s.Send(http.MethodDelete, "/v1/tokens/"+erp.Secret, nil).Want(http.StatusNotFound)
	s.With("Authorization", "Bearer "+erp.Secret+"x").Get("/v1/runs?" + erp.Secret).Want(http.StatusUnauthorized)
	for _, line := range []string{
		`actor=alice token=` + erp.ID + ` role=service operation="POST /v1/approvals/{id}/approve" target=a~5 status=200`,
		`actor=admin token=admin role=admin operation="POST /v1/tokens" target="` + erp.ID + ` service erp" status=201`,
		`actor="" token="" role="" operation="GET /v1/runs" target="" status=401`,
	} {
		if s.log.count(line) != 1 {
			t.Errorf("the log lacks %s", line)
		}
	}
	if s.log.has(erp.Secret) || s.log.has(apitest.Token) || strings.Contains(s.Get("/v1/tokens").Want(http.StatusOK, erp.ID).Body, erp.Secret) {
		t.Error("a secret is in the log or the list")
	}
}

func TestRevokingATokenEndsItsStream(t *testing.T) {
	s := newStack(t)
	s.Post("/v1/runs", `{"workflow": "nap", "id": "a"}`).Want(http.StatusCreated)
	viewer, stream := s.token("vic", flow.RoleViewer), make(chan apitest.Reply, 1)
	go func() { stream <- viewer.With("Accept", "text/event-stream").Get("/v1/runs/a/events") }()
	redistest.Eventually(t, "the stream to open", func() bool {
		return len(stream) > 0 || len(s.redis.Client().PubSubChannels(t.Context(), "stride:*").Val()) > 0
	})
	s.Send(http.MethodDelete, "/v1/tokens/"+viewer.ID, nil).Want(http.StatusNoContent)
	redistest.Eventually(t, "the stream to end", func() bool { return len(stream) > 0 })
	(<-stream).Want(http.StatusOK)
}
