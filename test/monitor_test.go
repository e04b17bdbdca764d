package test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/hibiken/asynq"
	"github.com/hibiken/asynqmon"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/api/apitest"
	"github.com/stride/stride/internal/redistest"
	"github.com/stride/stride/internal/stridetest"
)

const parkedQueue = "/api/queues/stride.unserved"

// park starts a run whose task stays pending, as no worker serves its queue.
func (f *fleet) park(id string) {
	f.api.Put("/v1/workflows/parcel", `
name: parcel
start: weigh
nodes:
  weigh: {type: action, action: echo, queue: unserved, with: {card: "${card}"}}`).Want(http.StatusOK)
	stridetest.Must(f.client.Start(f.t.Context(), "parcel", map[string]string{"card": card}, client.WithID(id)))(f.t)
	redistest.Eventually(f.t, "Asynq to know the queue", func() bool {
		_, err := f.inspector.GetQueueInfo("stride.unserved")
		return err == nil
	})
}

func (f *fleet) token(role flow.Role) (secret string) {
	_, secret, err := f.client.CreateToken(f.t.Context(), flow.Token{Name: "some-" + string(role), Role: role})
	if err != nil {
		f.t.Fatal(err)
	}
	return secret
}

func TestMonitorGoesByRole(t *testing.T) {
	f := newFleet(t, 1, 0)
	f.park("p1")
	const pending, pause = "/asynq" + parkedQueue + "/pending_tasks", "/asynq" + parkedQueue + ":pause"
	for secret, want := range map[string]struct{ read, write int }{
		"":                         {http.StatusUnauthorized, http.StatusUnauthorized},
		"a guess":                  {http.StatusUnauthorized, http.StatusUnauthorized},
		f.token(flow.RoleApprover): {http.StatusForbidden, http.StatusForbidden},
		f.token(flow.RoleViewer):   {http.StatusOK, http.StatusForbidden},
		f.token(flow.RoleService):  {http.StatusOK, http.StatusForbidden},
	} {
		caller := f.api.With("Authorization", "Bearer "+secret)
		caller.Get("/asynq/").Want(want.read)
		caller.Get(pending).Want(want.read)
		caller.Post(pause, "").Want(want.write)
		caller.Send(http.MethodDelete, pending+":delete_all", nil).Want(want.write)
	}
	f.api.Get("/asynq"+parkedQueue).Want(http.StatusOK, `"paused":false`)
	listed := f.api.Get(pending).Want(http.StatusOK, `{\"workflow\":\"parcel\",\"run\":\"p1\",\"node\":\"weigh\"}`)
	if strings.Contains(listed.Body, card) || !strings.Contains(listed.Header.Get("Content-Security-Policy"), "default-src 'self'") {
		t.Errorf("the input is shown, or outside content is allowed: %v %s", listed.Header, listed.Body)
	}
	f.api.Post(pause, "").Want(http.StatusNoContent)
	f.api.Get("/asynq"+parkedQueue).Want(http.StatusOK, `"paused":true`)
	f.schedulers[0].awaitLog(`"role":"admin","operation":"/asynq/","target":"` + pause)
}

func TestMonitorLogin(t *testing.T) {
	f := newFleet(t, 2, 0)
	f.park("p1")
	token, secret, err := f.client.CreateToken(t.Context(), flow.Token{Name: "root", Role: flow.RoleAdmin})
	if err != nil {
		t.Fatal(err)
	}
	visitor := f.api.With("Authorization")
	visitor.Get("/asynq/queues/stride.unserved").Want(http.StatusUnauthorized, "<form")
	visitor.Post("/asynq/login", "token=guess").Want(http.StatusUnauthorized, "not valid")
	visitor.Post("/asynq/login", "token="+f.token(flow.RoleApprover)).Want(http.StatusForbidden)
	visitor.With("Sec-Fetch-Site", "cross-site").Post("/asynq/login", "token="+secret).Want(http.StatusForbidden)

	stay := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	reply, err := stay.PostForm("http://"+f.schedulers[0].awaitReady()+"/asynq/login", url.Values{"token": {secret + "\n"}})
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	cookie := stridetest.Must(http.ParseSetCookie(reply.Header.Get("Set-Cookie")))(t)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, secret) {
		t.Errorf("got the cookie %v", cookie)
	}

	other := apitest.New(t, f.schedulers[1].awaitReady()).With("Authorization")
	browser := other.With("Cookie", cookie.Name+"="+cookie.Value)
	browser.With("Sec-Fetch-Site", "same-site").Post("/asynq"+parkedQueue+":pause", "").Want(http.StatusForbidden)
	browser.With("Sec-Fetch-Site", "same-origin").Post("/asynq"+parkedQueue+":pause", "").Want(http.StatusNoContent)
	browser.Get("/v1/runs").Want(http.StatusUnauthorized)
	other.With("Cookie", cookie.Name+"=9"+cookie.Value).Get("/asynq/").Want(http.StatusUnauthorized) // a later expiry
	if err := f.client.RevokeToken(t.Context(), token.ID); err != nil {
		t.Fatal(err)
	}
	browser.Get("/asynq/").Want(http.StatusUnauthorized)
}

func TestStockMonitor(t *testing.T) {
	f := newFleet(t, 1, 1, "STRIDE_ENDPOINT_SHOP="+newShop(t).url)
	f.park("pending")
	f.api.Put("/v1/workflows/order", strings.Replace(order, "20ms", "1h, max_backoff: 1h", 1)).Want(http.StatusOK)
	f.api.Post("/v1/runs", `{"workflow": "order", "id": "retrying", "input": {"card": ""}}`).Want(http.StatusCreated)
	stridetest.Must(f.asynq.Enqueue(asynq.NewTask("stride:start", []byte(`{"workflow": "none", "id": "dead"}`)), asynq.Queue("stride.scheduler")))(t)

	stock := asynqmon.New(asynqmon.Options{RedisConnOpt: asynq.RedisClientOpt{Addr: f.redis.Addr()}})
	defer stock.Close()
	server := httptest.NewServer(stock)
	defer server.Close()
	monitor := apitest.New(t, server.Listener.Addr().String())
	for list, run := range map[string]string{
		"stride.unserved/pending_tasks": "pending", "stride.default/retry_tasks": "retrying", "stride.scheduler/archived_tasks": "dead",
	} {
		redistest.Eventually(t, list+" to show "+run, func() bool { return strings.Contains(monitor.Get("/api/queues/"+list).Body, `\"`+run+`\"`) })
		f.api.Get("/asynq/api/queues/"+list).Want(http.StatusOK, `\"run\":\"`+run+`\"`)
	}
	monitor.Get("/api/queues").Want(http.StatusOK, "stride.default", "stride.scheduler", "stride.unserved")
}
