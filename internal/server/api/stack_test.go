package api_test

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const expense = `name: expense
input:
  type: object
  required: [amount]
  properties: {amount: {type: number}, odd: {type: object}}
start: [{when: amount > 5000, to: manager}, {to: book}]
nodes:
  manager:
    type: approval
    assignees: ["group:managers", "user:admin"]
    with: {amount: "${amount}"}
    set: {approved_by: "${result.actor}"}
    next: book
  book: {type: action, action: echo, with: {booked: "${amount}"}, set: {booked: "${result.booked}"}}
`

const nap = `{"name": "nap", "start": "sleep", "nodes": {"sleep": {"type": "timer", "after": "1h"}}}`

const parcel = `{name: parcel, start: first, nodes: {
  first: {type: signal, signal: parcel, set: {first: "${result}"}, next: second},
  second: {type: signal, signal: parcel, set: {second: "${result}"}}}}`

// stack is a Redis, a scheduler and a worker, with the workflows above.
type stack struct {
	apitest.Caller
	t             *testing.T
	redis         *redistest.Server
	addr          string
	log           *logBuffer
	stopScheduler func()
	callbacks     chan string // the tokens of the action "later"
}

func newStack(t *testing.T, actions ...tasks.Handler) *stack {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	s.callbacks = make(chan string, 1)
	actions = append(actions, tasks.Define[struct{}, int]("later").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		s.callbacks <- tasks.CallbackToken(ctx)
		return 0, tasks.Later(time.Hour)
	}))
	background(t, func(ctx context.Context) error {
		return worker.Run(ctx, worker.Config{RedisURL: s.redis.URL(), Actions: actions, Logger: slog.New(slog.DiscardHandler)})
	})
	s.Put("/v1/workflows/expense", expense).Want(http.StatusOK)
	s.Put("/v1/workflows/nap", nap).Want(http.StatusOK)
	s.Put("/v1/workflows/parcel", parcel).Want(http.StatusOK)
	return s
}

func startScheduler(t *testing.T, token string) *stack {
	return startSchedulerOn(t, redistest.Start(t, redistest.FsyncAlways()), scheduler.Config{AdminToken: token})
}

func startSchedulerOn(t *testing.T, redis *redistest.Server, cfg scheduler.Config) *stack {
	s := &stack{t: t, redis: redis, log: &logBuffer{}}
	ready := make(chan string, 1)
	cfg.RedisURL, cfg.Listen = redis.URL(), "127.0.0.1:0"
	cfg.Logger, cfg.Ready = slog.New(slog.NewTextHandler(s.log, nil)), func(addr string) { ready <- addr }
	s.stopScheduler = background(t, func(ctx context.Context) error {
		defer close(ready)
		return scheduler.Run(ctx, cfg)
	})
	if s.addr = <-ready; s.addr == "" {
		t.Fatal("the scheduler did not start")
	}
	s.Caller = apitest.New(t, s.addr)
	return s
}

func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// settle starts a run, and returns it once it has ended or needs someone.
func settle(c apitest.Caller, body string) flow.Run {
	return apitest.Read[flow.Run](c.Post("/v1/runs?wait=1m", body), http.StatusCreated)
}

type problem struct {
	Title, Detail string
	Status        int
	Errors        []flow.Problem
}

// refused checks that a reply is a problem whose detail names the cause.
func refused(t *testing.T, reply apitest.Reply, status int, cause string) problem {
	t.Helper()
	p := apitest.Read[problem](reply, status)
	if kind := reply.Header.Get("Content-Type"); kind != "application/problem+json" || p.Status != status || p.Title == "" {
		t.Errorf("not a problem document: %s: %s", kind, reply.Body)
	}
	if !strings.Contains(p.Detail, cause) {
		t.Errorf("detail %q does not name %q", p.Detail, cause)
	}
	return p
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) has(text string) bool { return l.count(text) > 0 }

func (l *logBuffer) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}
