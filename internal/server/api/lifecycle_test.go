package api_test

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/api"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

func TestWaitThatRunsOutGivesTheRun(t *testing.T) {
	s := newStack(t)
	s.Post("/v1/runs?wait=20ms", `{"workflow": "nap", "id": "a"}`).Want(http.StatusCreated, `"output":null`)
	for _, wait := range []string{"0", "1ns", "20ms"} {
		s.Get("/v1/runs/a?wait="+wait).Want(http.StatusOK, `"id":"a"`, `"output":null`)
	}
}

func TestShutdownAnswersHeldCalls(t *testing.T) {
	s := newStack(t)
	s.Post("/v1/runs", `{"workflow": "nap", "id": "a"}`).Want(http.StatusCreated)
	got, started := make(chan apitest.Reply, 1), make(chan apitest.Reply, 1)
	go func() { got <- s.Get("/v1/runs/a?wait=24h") }()
	redistest.Eventually(t, "the GET to be held", func() bool {
		return len(s.redis.Client().PubSubChannels(t.Context(), "stride:*").Val()) > 0
	})
	go func() { started <- s.Post("/v1/runs?wait=24h", `{"workflow": "nap"}`) }()
	redistest.Eventually(t, "the POST to be held", func() bool {
		return strings.Count(s.Get("/v1/runs?status=waiting").Body, `"id"`) == 2
	})

	s.stopScheduler() // a call that it cut off would have no status
	(<-got).Want(http.StatusOK, `"id":"a"`)
	if run := apitest.Read[flow.Run](<-started, http.StatusCreated); run.Status != flow.Waiting {
		t.Errorf("%+v", run)
	}
}

func TestRedisOutage(t *testing.T) {
	s := newStack(t)
	const start = `{"workflow": "expense", "id": "a", "input": {"amount": 1}}`
	s.redis.Kill()
	s.Get("/healthz").Want(http.StatusOK)
	for _, reply := range []apitest.Reply{
		s.Get("/readyz"), s.Post("/v1/runs", start), s.Post("/v1/runs?wait=1s", start), s.Get("/v1/runs/a?wait=10ms"),
		s.Get("/v1/approvals"), s.Put("/v1/workflows/nap", nap), s.Post("/v1/runs/a/cancel", ""),
	} {
		if refused(t, reply, http.StatusServiceUnavailable, "Redis"); reply.Header.Get("Retry-After") == "" {
			t.Errorf("headers %v", reply.Header)
		}
	}
	s.redis.Restart()
	redistest.Eventually(t, "readiness", func() bool { return s.Get("/readyz").Status == http.StatusOK })
	redistest.Eventually(t, "a run to complete", func() bool {
		return strings.Contains(s.Post("/v1/runs?wait=1s", start).Body, `"status":"completed"`)
	})
}

func TestOtherFailuresGoOnlyToTheLog(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	s.Put("/v1/workflows/nap", nap).Want(http.StatusOK)
	for key := range s.stored() {
		if strings.Contains(key, "workflow") {
			s.redis.Client().Set(t.Context(), key, "of the wrong type", 0)
		}
	}
	reply := s.Get("/v1/workflows/nap")
	refused(t, reply, http.StatusInternalServerError, "log")
	if strings.Contains(reply.Body, "WRONGTYPE") || !s.log.has("WRONGTYPE") {
		t.Errorf("the cause belongs in the log alone: %s", reply.Body)
	}
}

func TestRedisThatTakesNoWriteIsNamed(t *testing.T) {
	s := newStack(t)
	redis, ctx := s.redis.Client(), t.Context()
	tell := func(command ...any) {
		if err := redis.Do(ctx, command...).Err(); err != nil {
			t.Fatal(err)
		}
	}
	start := func() apitest.Reply { return s.Post("/v1/runs", `{"workflow": "nap"}`) }
	// Once the scheduler has read that Redis is full, it answers 429 and does not ask Redis.
	var full apitest.Reply
	redistest.Eventually(t, "Redis to fill between two readings", func() bool {
		tell("CONFIG", "SET", "maxmemory", 1)
		full = start()
		tell("CONFIG", "SET", "maxmemory", 0)
		redistest.Eventually(t, "a start to be taken again", func() bool { return start().Status == http.StatusCreated })
		return full.Status != http.StatusTooManyRequests
	})
	refused(t, full, http.StatusServiceUnavailable, "is full")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	tell("REPLICAOF", "127.0.0.1", silent.Addr().(*net.TCPAddr).Port)
	refused(t, start(), http.StatusServiceUnavailable, "read-only")
	tell("REPLICAOF", "NO", "ONE")

	fullDisk := redis.Eval(ctx, "return redis.error_reply('MISCONF Errors writing to the AOF file')", nil).Err()
	if detail := api.UnavailableBecause(fullDisk).Detail; !strings.Contains(detail, "cannot persist") {
		t.Error(detail)
	}
}

func TestAnEmptiedRedisIsNotTakenForARevocation(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	ann := s.token("ann", flow.RoleApprover)
	if err := s.redis.Client().FlushAll(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	redistest.Eventually(t, "the scheduler to notice", func() bool { return s.Get("/readyz").Status == http.StatusServiceUnavailable })
	refused(t, ann.Get("/v1/me"), http.StatusServiceUnavailable, "takes no work")
	refused(t, s.Get("/v1/tokens"), http.StatusServiceUnavailable, "takes no work")
}
