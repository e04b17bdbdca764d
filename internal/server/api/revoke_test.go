package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
)

func TestAccessCanBeGivenAndTakenOnAFullRedis(t *testing.T) {
	o := newOffice(t)
	o.Put("/v1/people/max/proxy", proxyToDan).Want(http.StatusOK)
	if err := o.redis.Client().ConfigSet(t.Context(), "maxmemory", "1").Err(); err != nil {
		t.Fatal(err)
	}
	login := o.logIn(o.fayToken.Secret)
	o.WithCookies(login).Send(http.MethodDelete, "/v1/session", nil).Want(http.StatusNoContent)
	o.WithCookies(login).Get("/v1/me").Want(http.StatusUnauthorized)
	link := apitest.Read[struct{ Path string }](o.Post("/v1/session/links", ""), http.StatusCreated).Path
	o.visitor().Post("/v1/session", `{"link": "`+link[len("/#login="):]+`"}`).Want(http.StatusOK)

	o.Send(http.MethodDelete, "/v1/tokens/"+o.fayToken.ID, nil).Want(http.StatusNoContent)
	o.fayToken.Get("/v1/me").Want(http.StatusUnauthorized)
	o.browser.Get(o.fay).Want(http.StatusForbidden, "revoked")
	o.token("fay", flow.RoleAdmin).Get("/v1/me").Want(http.StatusOK)

	o.Put("/v1/people/max/proxy", `{"to": "eve", "until": "2130-01-01T00:00:00Z"}`).Want(http.StatusOK)
	o.Send(http.MethodDelete, "/v1/people/max/proxy", nil).Want(http.StatusNoContent)
	o.Get("/v1/people/max/proxy").Want(http.StatusNotFound)
	o.submit(o.ann, "decision", "approve", "data.limit", "5").Want(http.StatusOK)
	o.browser.Get(o.ann).Want(http.StatusConflict, "has been used")
}

func TestARevocationHoldsAtOnceAndIsConfirmedByReplicas(t *testing.T) {
	t.Parallel()
	redis := redistest.StartSentinel(t, 1, redistest.Settings("appendonly no"))
	s := startSchedulerOn(t, redis.Servers[0], scheduler.Config{AdminToken: apitest.Token})
	ann, bob, browser := s.token("ann", flow.RoleApprover), s.token("bob", flow.RoleApprover), s.WithCookies(s.logIn(apitest.Token))
	s.Put("/v1/people/max/proxy", proxyToDan).Want(http.StatusOK)
	revocations := []struct {
		by              apitest.Caller
		path            string
		repeated, after int
		use             func() apitest.Reply
	}{
		{s.Caller, "/v1/tokens/" + ann.ID, http.StatusNotFound, http.StatusUnauthorized, func() apitest.Reply { return ann.Get("/v1/me") }},
		{browser, "/v1/session", http.StatusNoContent, http.StatusUnauthorized, func() apitest.Reply { return browser.Get("/v1/me") }},
		{s.Caller, "/v1/people/max/proxy", http.StatusNoContent, http.StatusNotFound, func() apitest.Reply { return s.Get("/v1/people/max/proxy") }},
	}
	replica := redis.Servers[1]
	if err := replica.Client().Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err(); err != nil {
		t.Fatal(err)
	}
	for _, r := range revocations {
		for range 2 { // a repeat must not be taken for confirmed either
			refused(t, r.by.Send(http.MethodDelete, r.path, nil), http.StatusServiceUnavailable, "replicas")
			r.use().Want(r.after)
		}
	}
	s.logIn(bob.Secret)
	if err := replica.Client().Do(t.Context(), "CLIENT", "UNPAUSE").Err(); err != nil {
		t.Fatal(err)
	}
	for _, r := range revocations {
		redistest.Eventually(t, r.path+" to be confirmed", func() bool { return r.by.Send(http.MethodDelete, r.path, nil).Status == r.repeated })
	}

	replica.Kill()
	redistest.Eventually(t, "the scheduler to miss the replica", func() bool {
		return strings.Contains(s.Put("/v1/workflows/nap", nap).Body, "lost a replica")
	})
	s.Send(http.MethodDelete, "/v1/tokens/"+bob.ID, nil).Want(http.StatusServiceUnavailable)
	bob.Get("/v1/me").Want(http.StatusUnauthorized)
	s.logIn(apitest.Token)
}
