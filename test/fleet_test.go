package test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// fleet is a deployment with the purchase workflow published, and a client of
// each kind. The clients outlast a restart.
type fleet struct {
	t          testing.TB
	redis      *redistest.Server
	finance    *finance
	env        []string // of every process, besides the usual
	schedulers []*process
	workers    []*process

	api       apitest.Caller // on the first scheduler
	client    *client.Client
	asynq     *asynq.Client
	inspector *asynq.Inspector
}

func newFleet(t testing.TB, schedulers, workers int, env ...string) *fleet {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	f := &fleet{
		t: t, redis: redistest.Start(t, redistest.FsyncAlways()), finance: newFinance(t), env: env,
		schedulers: make([]*process, schedulers), workers: make([]*process, workers),
	}
	f.launchAll()
	f.awaitReady()
	definition, err := os.ReadFile("../flow/testdata/purchase.yaml")
	if err != nil {
		t.Fatal(err)
	}
	withNote := strings.Replace(string(definition), "properties: {", "properties: {note: {type: string}, ", 1) // which floods fill
	f.api.Put("/v1/workflows/purchase", withNote).Want(http.StatusOK)
	if f.client, err = client.Connect(t.Context(), f.redis.URL()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.client.Close() })
	f.asynq, f.inspector = asynq.NewClientFromRedisClient(f.redis.Client()), asynq.NewInspectorFromRedisClient(f.redis.Client())
	return f
}

func (f *fleet) launch(program string, env ...string) *process {
	return launch(f.t, program, slices.Concat([]string{
		"STRIDE_REDIS_URL=" + f.redis.URL(),
		"STRIDE_ADMIN_TOKEN=" + apitest.Token,
		"STRIDE_ENDPOINT_FINANCE=" + f.finance.url,
	}, f.env, env))
}

func (f *fleet) launchAll() {
	for i := range f.schedulers {
		f.schedulers[i] = f.launch("scheduler")
	}
	for i := range f.workers {
		f.workers[i] = f.launch("worker")
	}
}

func (f *fleet) processes() []*process { return slices.Concat(f.schedulers, f.workers) }

func (f *fleet) awaitReady() {
	for _, p := range f.processes() {
		p.awaitReady()
	}
	f.api = apitest.New(f.t, f.schedulers[0].awaitReady())
}

// killAll sends SIGKILL to Redis and to every process.
func (f *fleet) killAll() {
	f.redis.Kill()
	for _, p := range f.processes() {
		p.kill()
	}
}

// restartAll brings Redis back last, as nothing orders the start after a power cut.
func (f *fleet) restartAll() {
	f.launchAll()
	for _, p := range f.processes() {
		p.awaitLog("waiting for Redis")
	}
	f.redis.Restart()
	f.awaitReady()
}
