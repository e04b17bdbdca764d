package test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/hibiken/asynq"
	"github.com/hibiken/asynqmon"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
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

func TestMonitorSharesTheConsolesLogin(t *testing.T) {
	f := newFleet(t, 1, 0, "STRIDE_JAEGER_URL=https://jaeger.example.com/")
	f.park("p1")
	visitor := f.api.With("Authorization")
	if to := visitor.With("Accept", "text/html").Get("/asynq/queues/stride.unserved").Want(http.StatusSeeOther).Header.Get("Location"); to != "/" {
		t.Errorf("a visitor is sent to %q", to)
	}
	login := visitor.Post("/v1/session", `{"token": "`+f.token(flow.RoleAdmin)+`"}`).Want(http.StatusOK, `"jaeger_url":"https://jaeger.example.com"`)
	browser := visitor.WithCookies(login)
	browser.With("Sec-Fetch-Site", "same-site").Post("/asynq"+parkedQueue+":pause", "").Want(http.StatusForbidden)
	browser.With("Sec-Fetch-Site", "same-origin").Post("/asynq"+parkedQueue+":pause", "").Want(http.StatusNoContent)
	browser.Send(http.MethodDelete, "/v1/session", nil).Want(http.StatusNoContent)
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

func TestSchedulerReadsItsOIDCSettings(t *testing.T) {
	discovery := &oidctest.Server{}
	provider := httptest.NewServer(discovery)
	defer provider.Close()
	discovery.SetIssuer(provider.URL)
	f := newFleet(t, 1, 0, "STRIDE_OIDC_ISSUER="+provider.URL, "STRIDE_OIDC_CLIENT_ID=stride", "STRIDE_OIDC_DOMAINS=example.com", "STRIDE_OIDC_SCOPES=email,groups", "STRIDE_PUBLIC_URL=https://stride.example.com")
	to := f.api.Get("/v1/session/oidc").Want(http.StatusSeeOther).Header.Get("Location")
	for _, want := range []string{provider.URL, "client_id=stride", "scope=email+groups+openid", "stride.example.com%2Fv1%2Fsession%2Foidc%2Fcallback"} {
		if !strings.Contains(to, want) {
			t.Errorf("%s lacks %s", to, want)
		}
	}
}

func TestMonitorOnACluster(t *testing.T) {
	t.Parallel()
	f := stridetest.On(t, redistest.StartCluster(t, 0).Deployment)
	api := apitest.New(t, launch(t, "scheduler", []string{"STRIDE_REDIS_URL=" + f.Redis.URL(), "STRIDE_ADMIN_TOKEN=" + apitest.Token}).awaitReady())
	run := f.Begin(f.Define(`{name: parcel, start: a, nodes: {a: {type: action, action: echo}}}`), nil)
	name := f.QueueOf(run, tasks.DefaultQueue)
	queue := "/asynq/api/queues/" + url.PathEscape(name)
	redistest.Eventually(t, "the monitor to list the queue", func() bool { return strings.Contains(api.Get("/asynq/api/queues").Body, name) })
	api.Get(queue+"/pending_tasks").Want(http.StatusOK, `\"run\":\"`+run+`\"`)
	api.Get("/asynq/api/redis_info").Want(http.StatusOK, `"cluster":true`, name)
	api.Get("/asynq/api/servers").Want(http.StatusOK, "{15}stride.scheduler")
	api.Post(queue+":pause", "").Want(http.StatusNoContent)
	f.AddWorker(worker.Config{})
	api.Get(queue).Want(http.StatusOK, `"paused":true`, `"pending":1`)
	api.Post(queue+":resume", "").Want(http.StatusNoContent)
	f.Require(run, flow.Completed)
}
