package test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hibiken/asynq"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

const card = "4111-1111-1111-1111"

const order = `
name: order
start: charge
nodes:
  charge:
    type: action
    action: http
    with: {endpoint: shop, method: POST, path: /charges, body: {card: "${card}"}}
    retry: {backoff: 20ms}
    next: cool_off
  cool_off: {type: timer, after: 50ms, next: manager}
  manager: {type: approval, assignees: ["group:managers"], with: {card: "${card}"}, next: fulfil}
  fulfil: {type: workflow, workflow: shipment, with: {card: "${card}"}, next: tell}
  tell: {type: notify, channel: hook, with: {card: "${card}"}, next: done}
  done: {type: end}
`

const shipment = `
name: shipment
start: ship
nodes:
  ship: {type: action, action: http, queue: shipping, with: {endpoint: shop, method: POST, path: /parcels}}
`

// shop fails its first call, quoting it, and notes the traceparent of each.
type shop struct {
	url string

	mu      sync.Mutex
	parents []string
}

func newShop(t *testing.T) *shop {
	s := &shop{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.parents = append(s.parents, r.Header.Get("traceparent")); len(s.parents) == 1 {
			body, _ := io.ReadAll(r.Body)
			http.Error(w, string(body), http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *shop) calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.parents)
}

// newOrderFleet has a worker for each of the two queues that an order uses.
func newOrderFleet(t *testing.T, env []string) (*fleet, *shop) {
	shop := newShop(t)
	f := newFleet(t, 1, 1, append(env, "STRIDE_ENDPOINT_SHOP="+shop.url, "STRIDE_CHANNEL_HOOK="+shop.url)...)
	f.workers = append(f.workers, f.launch("worker", "STRIDE_QUEUES=shipping"))
	f.api.Put("/v1/workflows/shipment", shipment).Want(http.StatusOK)
	f.api.Put("/v1/workflows/order", order).Want(http.StatusOK)
	return f, shop
}

func startOrder(api apitest.Caller, id string, status int) flow.Run {
	body := fmt.Sprintf(`{"workflow": "order", "id": %q, "input": {"card": %q}}`, id, card)
	return apitest.Read[flow.Run](api.Post("/v1/runs?wait=1m", body), status)
}

func approveOrder(api apitest.Caller, run flow.Run) {
	api.As("ann", "managers").Post("/v1/approvals/"+run.WaitingOn[0].ID+"/approve", `{"comment": "`+card+`"}`).Want(http.StatusOK)
	api.Get("/v1/runs/"+run.ID+"?wait=1m").Want(http.StatusOK, `"status":"completed"`)
}

// callerSpan exports the root span of another service's trace.
func callerSpan(t *testing.T, c collector) (traceparent, id string) {
	exporter := stridetest.Must(otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(c.url+"/v1/traces")))(t)
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	ctx, s := provider.Tracer("caller").Start(t.Context(), "caller")
	s.End()
	if err := provider.Shutdown(ctx); err != nil {
		t.Fatal(err)
	}
	return telemetry.Parent(ctx), trace.SpanContextFromContext(ctx).SpanID().String()
}

// awaitSpans waits until a run's traces hold a span of each name, and one that
// tells of each event, as often as it is listed.
func awaitSpans(t *testing.T, c collector, run string, wanted ...string) (spans []span) {
	t.Helper()
	redistest.Eventually(t, fmt.Sprintf("the spans %q", wanted), func() bool {
		spans = c.find(run)
		missing := slices.Clone(wanted)
		for _, s := range spans {
			told := func(want string) bool {
				return want == s.name || s.name == "superstep" && strings.Contains(want, ".") && strings.Contains(s.whole, want)
			}
			if i := slices.IndexFunc(missing, told); i >= 0 {
				missing = slices.Delete(missing, i, i+1)
			}
		}
		return len(missing) == 0
	})
	return spans
}

func named(spans []span, name string) []span {
	return slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.name != name })
}

// requireOneTree checks that spans are of one trace, and that none is an orphan.
func requireOneTree(t *testing.T, spans []span) {
	t.Helper()
	for _, s := range spans {
		if s.trace != spans[0].trace {
			t.Errorf("%q and %q are in different traces", s.name, spans[0].name)
		}
		if s.parent != "" && !slices.ContainsFunc(spans, func(p span) bool { return p.id == s.parent }) {
			t.Errorf("%q is an orphan", s.name)
		}
	}
}

func TestOneTrace(t *testing.T) { checkOneTrace(t, newReceiver(t)) }

// checkOneTrace follows an order through a retry, a timer, an approval during
// which Redis and every process are killed, a child on another worker, and a
// notification.
func checkOneTrace(t *testing.T, c collector) {
	f, shop := newOrderFleet(t, c.env())
	caller, callerID := callerSpan(t, c)
	run := startOrder(f.api.With("traceparent", caller), "o1", http.StatusCreated)
	startOrder(f.api, "o1", http.StatusOK) // a repeat must not add a trace
	before := []string{"caller", "start order", "process charge", "process charge", "process cool_off", "process manager", "approval.requested"}
	awaitSpans(t, c, "o1", before...)

	f.killAll()
	f.workers = f.workers[:1]
	f.restartAll()
	f.launch("worker", "STRIDE_QUEUES=shipping")
	approver, approverID := callerSpan(t, c)
	approveOrder(f.api.With("traceparent", approver), run)
	spans := awaitSpans(t, c, "o1", append(before,
		"approval.decided", "process fulfil", "process ship", "run.ended", "process tell", "process done", "run.ended")...)

	requireOneTree(t, spans)
	start := named(spans, "start order")[0]
	if start.parent != callerID || start.tags["span.kind"] != "producer" {
		t.Errorf("the start is not a producer under the caller's span: %+v", start)
	}
	if decision := named(spans, "approval.decided")[0]; !slices.Equal(decision.links, []string{approverID}) {
		t.Errorf("the decision links to %v, want %s", decision.links, approverID)
	}
	for _, s := range spans {
		if strings.Contains(s.whole, card) {
			t.Errorf("%q holds a variable: %s", s.name, s.whole)
		}
		if s.id != callerID && s.id != start.id && (s.parent != start.id || !strings.HasPrefix(s.tags["stride.run.id"], "o1")) {
			t.Errorf("%q is not under the start, or names no run: %+v", s.name, s)
		}
	}
	checkCalls(t, slices.Concat(named(spans, "process charge"), named(spans, "process ship"), named(spans, "process tell")), shop.calls())
}

// checkCalls compares the spans of an order's four calls with what the shop saw.
func checkCalls(t *testing.T, spans []span, traceparents []string) {
	var got []string
	workers := map[string]bool{}
	for _, s := range spans {
		call := slices.IndexFunc(traceparents, func(p string) bool { return strings.HasPrefix(p, "00-"+s.trace+"-"+s.id) })
		workers[s.tags["service.instance.id"]] = true
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(call, s.tags["stride.run.id"], s.tags["span.kind"], s.tags["messaging.system"],
			s.tags["messaging.destination.name"], s.tags["stride.attempt"], s.tags["http.response.status_code"], s.tags["error.type"])), " "))
	}
	slices.Sort(got)
	want := []string{
		"0 o1 consumer asynq stride.default 1 503 http",
		"1 o1 consumer asynq stride.default 2 200",
		"2 o1~c1 consumer asynq stride.shipping 1 200",
		"3 o1 consumer asynq stride.default 1 200",
	}
	if !slices.Equal(got, want) || len(workers) != 3 {
		t.Errorf("%d workers made the calls\n%q, want 3 and\n%q", len(workers), got, want)
	}
}

func TestEveryWayToStartGivesOneTrace(t *testing.T) {
	c := newReceiver(t)
	f := newFleet(t, 1, 1, c.env()...)
	input := json.RawMessage(`{"amount": 1}`)
	caller, _ := callerSpan(t, c)
	task := asynq.NewTaskWithHeaders("stride:start", []byte(`{"workflow": "purchase", "id": "asynq", "input": {"amount": 1}}`),
		map[string]string{"traceparent": caller})
	stridetest.Must(f.asynq.Enqueue(task, asynq.Queue("stride.scheduler")))(t)
	caller, _ = callerSpan(t, c)
	for id, ctx := range map[string]context.Context{"go": telemetry.Continue(t.Context(), caller), "untraced": t.Context()} {
		stridetest.Must(f.client.Start(ctx, "purchase", input, client.WithID(id)))(t)
	}
	for id, first := range map[string]string{"asynq": "caller", "go": "caller", "untraced": "process check_amount"} {
		requireOneTree(t, awaitSpans(t, c, id, first, "process pay", "run.ended"))
	}
}

func TestARunThatIsNotSampledMakesNoSpans(t *testing.T) {
	c := newReceiver(t)
	f, shop := newOrderFleet(t, c.env())
	const unsampled = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00"
	approver, _ := callerSpan(t, c)
	approveOrder(f.api.With("traceparent", approver), startOrder(f.api.With("traceparent", unsampled), "o1", http.StatusCreated))
	for _, p := range f.processes() { // which sends their last spans
		p.signal(syscall.SIGTERM)
		p.wantExit(0)
	}
	if spans := c.find("o1"); len(spans) > 0 {
		t.Errorf("got %+v", spans)
	}
	for _, call := range shop.calls() {
		if call[:36] != unsampled[:36] || !telemetry.Unsampled(call) {
			t.Errorf("a call had the traceparent %s", call)
		}
	}
}

func TestAStuckCollectorHoldsNoRunUp(t *testing.T) {
	stuck := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(stuck.Close)
	f, _ := newOrderFleet(t, collector{url: stuck.URL}.env("OTEL_BSP_MAX_QUEUE_SIZE=1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1",
		"OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000"))
	approveOrder(f.api, startOrder(f.api, "o1", http.StatusCreated))
}
