package asynqx

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/redistest"
)

var (
	echoID        = OnTake{Lua: "local function on_take(_, ids) return ids end ", Args: func() []any { return nil }}
	inTime        = time.Now().Add(time.Hour).UnixMilli()
	dequeueScript = redisx.NewScript(Library + echoID.Lua + dequeueSource)
)

type fixture struct {
	*testing.T
	server    *redistest.Server
	redis     *redisx.Redis
	client    *asynq.Client
	inspector *asynq.Inspector
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, server: redistest.Start(t)}
	var err error
	f.redis, err = redisx.Dial(t.Context(), f.server.URL())
	f.check(err)
	t.Cleanup(func() { _ = f.redis.Close() })
	f.client, f.inspector = asynq.NewClientFromRedisClient(f.server.Client()), asynq.NewInspectorFromRedisClient(f.server.Client())
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) lua(call string, args ...any) {
	f.Helper()
	f.check(redisx.NewScript(Library+call+" return 0").Run(f.Context(), f.redis.Home(), f.redis.Pool, nil, args...).Err())
}

func (f *fixture) enqueue(queue, id string) {
	task := Task{Queue: queue, ID: id, Type: "job", Timeout: time.Minute}
	f.lua("enqueue(unpack(ARGV))", queue, id, task.Message(f.redis.Home()))
}

func (f *fixture) pending(want ...string) {
	f.Helper()
	if got := f.server.Client().LRange(f.Context(), "asynq:{q}:pending", 0, -1).Val(); !slices.Equal(got, want) {
		f.Errorf("pending: %q, want %q", got, want)
	}
}

func (f *fixture) serve(cfg ServerConfig, handle asynq.HandlerFunc) (stop func()) {
	cfg.Logger = slog.New(slog.NewTextHandler(f.Output(), nil))
	checked := func(ctx context.Context, t *asynq.Task, slot *Slot) error {
		if id, _ := asynq.GetTaskID(ctx); slot.Taken != id {
			f.Errorf("task %s came with %v", id, slot.Taken)
		}
		return handle(ctx, t)
	}
	ctx, cancel := context.WithCancel(f.Context())
	var done sync.WaitGroup
	done.Go(func() {
		if err := Serve(ctx, f.redis, cfg, echoID, checked, nil); err != nil && ctx.Err() == nil {
			f.Error(err)
		}
	})
	stop = func() { cancel(); done.Wait() }
	f.Cleanup(stop)
	return stop
}

// dump describes Asynq's keys for a queue, leaving out the clock readings.
func (f *fixture) dump(queue string) string {
	ctx, db := f.Context(), f.server.Client()
	var lines []string
	for _, key := range db.Keys(ctx, "asynq:{"+queue+"}:*").Val() {
		var content any
		switch db.Type(ctx, key).Val() {
		case "hash":
			fields := db.HGetAll(ctx, key).Val()
			if fields["pending_since"] == "0" {
				delete(fields, "pending_since")
			}
			content = []any{slices.Sorted(maps.Keys(fields)), fields["state"], fields["msg"]}
		case "list":
			content = db.LRange(ctx, key, 0, -1).Val()
		case "string":
			content = []any{db.Get(ctx, key).Val(), fmt.Sprint(db.TTL(ctx, key).Val().Round(time.Hour))}
		default:
			content = slices.Sorted(slices.Values(db.ZRange(ctx, key, 0, -1).Val()))
		}
		lines = append(lines, fmt.Sprintf("%s %q", key, content))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestEnqueueDequeueAndDoneWriteWhatAsynqWrites(t *testing.T) {
	t.Parallel()
	stock, ours := newFixture(t), newFixture(t)
	same := func(when string) {
		if want, got := stock.dump("q"), ours.dump("q"); got != want || want == "" {
			t.Fatalf("%s, Asynq has\n%s\nand we have\n%s", when, want, got)
		}
	}

	due := time.Now().Add(time.Hour)
	for _, id := range []string{"a", "b", "c", "later"} {
		task := Task{Queue: "q", ID: id, Type: "job", Payload: []byte(`{"é":1}`), Trace: "00-ab", Timeout: time.Minute, MaxRetry: 4}
		options := []asynq.Option{asynq.Queue("q"), asynq.TaskID(id), asynq.Timeout(time.Minute), asynq.MaxRetry(4)}
		if id == "later" {
			options = append(options, asynq.ProcessAt(due))
			ours.lua("enqueue_at(unpack(ARGV))", "q", id, task.Message(ours.redis.Home()), "scheduled", Score(due))
		} else {
			ours.lua("enqueue(unpack(ARGV))", "q", id, task.Message(ours.redis.Home()))
		}
		_, err := stock.client.Enqueue(asynq.NewTaskWithHeaders(task.Type, task.Payload, map[string]string{TraceHeader: task.Trace}), options...)
		stock.check(err)
	}
	same("after enqueuing")

	var started atomic.Int32
	release := make(chan struct{})
	hold := func(context.Context, *asynq.Task) error { started.Add(1); <-release; return nil }
	server := asynq.NewServerFromRedisClient(stock.server.Client(), asynq.Config{Concurrency: 2, Queues: map[string]int{"q": 1}, LogLevel: asynq.FatalLevel})
	stock.check(server.Start(asynq.HandlerFunc(hold)))
	defer server.Shutdown()
	finish := sync.OnceFunc(func() { close(release) })
	defer finish()
	ours.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 2}, hold)
	redistest.Eventually(t, "both servers are full", func() bool { return started.Load() == 4 })
	same("with two tasks active")

	finish()
	redistest.Eventually(t, "both servers are done", func() bool {
		total := func(f *fixture) string { return f.redis.Pool.Get(t.Context(), "asynq:{q}:processed").Val() }
		return total(stock) == "3" && total(ours) == "3"
	})
	same("with three tasks done")
}

func TestARetryShowsAsOneInTheInspector(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task, due := Task{Queue: "q", ID: "a", Type: "job", MaxRetry: 4, Retried: 2, LastError: "boom"}, time.Now().Add(time.Hour)
	f.lua("enqueue_at(unpack(ARGV))", "q", "a", task.Message(f.redis.Home()), "retry", Score(due))
	f.check(reap(t.Context(), f.redis.Home(), silence))
	retries, err := f.inspector.ListRetryTasks("q")
	f.check(err)
	if len(retries) != 1 || retries[0].Retried != 2 || retries[0].LastErr != "boom" || retries[0].NextProcessAt.Unix() != due.Unix() {
		t.Errorf("got %+v", retries)
	}
}

func (f *fixture) waiting(servers int) {
	f.Helper()
	redistest.Eventually(f, "the servers wait", func() bool {
		return strings.Contains(f.server.Client().Info(f.Context(), "clients").Val(), fmt.Sprintf("blocked_clients:%d\r", servers))
	})
}

func TestAnEnqueueLeavesOneWakeUpWhichIsPassedOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	wake_ups := redisx.Prefix + "wake:q"
	for _, id := range []string{"a", "b", "c"} {
		f.enqueue("q", id)
	}
	if tokens := f.redis.Pool.LLen(t.Context(), wake_ups).Val(); tokens != 1 {
		t.Fatalf("%d tokens for three tasks", tokens)
	}
	for _, want := range []struct{ most, tokens int64 }{{2, 1}, {2, 0}} {
		f.redis.Pool.Del(t.Context(), wake_ups)
		f.check(dequeueScript.Run(t.Context(), f.redis.Home(), f.redis.Pool, nil, "q", want.most, inTime).Err())
		if tokens := f.redis.Pool.LLen(t.Context(), wake_ups).Val(); tokens != want.tokens {
			t.Errorf("%d tokens after a dequeue, want %d", tokens, want.tokens)
		}
	}
}

func TestAServerWaitsOnAllItsQueuesAndLeavesAPausedOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	got := make(chan string, 3)
	f.check(register(t.Context(), f.redis.Home(), []string{"paused"}))
	f.check(f.inspector.PauseQueue("paused"))
	f.enqueue("paused", "held")
	f.serve(ServerConfig{Queues: map[string]int{"a": 3, "b": 1, "paused": 1}, Concurrency: 4}, func(ctx context.Context, _ *asynq.Task) error {
		id, _ := asynq.GetTaskID(ctx)
		got <- id
		return nil
	})
	for _, queue := range []string{"b", "a"} {
		f.waiting(1)
		if f.enqueue(queue, "in "+queue); <-got != "in "+queue {
			t.Fatal("the wrong task was delivered")
		}
	}
	f.check(f.inspector.UnpauseQueue("paused"))
	if id := <-got; id != "held" {
		t.Errorf("got %s", id)
	}
}

func TestPromotionIsNeverEarly(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const count = 40
	early := make(chan time.Duration, count)
	f.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 4}, func(_ context.Context, task *asynq.Task) error {
		due, err := time.Parse(time.RFC3339Nano, string(task.Payload()))
		early <- time.Until(due)
		return err
	})
	ctx, stop := context.WithCancel(t.Context())
	var maintaining sync.WaitGroup
	defer maintaining.Wait()
	defer stop()
	maintaining.Go(func() { Maintain(ctx, f.redis, slog.New(slog.DiscardHandler)) })
	for i := range count {
		due := time.Now().Add(time.Duration(i) * 31 * time.Millisecond).Truncate(time.Millisecond)
		task := Task{Queue: "q", ID: fmt.Sprint(i), Type: "job", Payload: []byte(due.Format(time.RFC3339Nano)), Timeout: time.Minute}
		f.lua("enqueue_at(unpack(ARGV))", "q", task.ID, task.Message(f.redis.Home()), "scheduled", Score(due))
	}
	for range count {
		if by := <-early; by > 0 {
			t.Errorf("a task came %v early", by)
		}
	}
}

func TestOnlySilentServersLoseTheirTasks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, db := t.Context(), f.redis.Pool
	f.enqueue("q", "dead")
	f.enqueue("q", "live")
	f.check(dequeueScript.Run(ctx, f.redis.Home(), db, nil, "q", 2, inTime).Err())
	now := time.Now().Unix()
	db.ZAdd(ctx, "asynq:{q}:lease", redis.Z{Member: "dead", Score: float64(now + 30 - 16)})
	state := func(id string) string { return db.HGet(ctx, "asynq:{q}:t:"+id, "state").Val() }

	db.HSet(ctx, redisx.Prefix+"reaper", "last", now-60, "since", now-600)
	if f.check(reap(ctx, f.redis.Home(), silence)); state("dead") != "active" {
		t.Error("a task was taken right after an outage")
	}
	db.HSet(ctx, redisx.Prefix+"reaper", "last", now+2, "since", now-600)
	if f.check(reap(ctx, f.redis.Home(), silence)); state("dead") != "pending" || state("live") != "active" {
		t.Errorf("dead is %s and live is %s", state("dead"), state("live"))
	}
}

func TestShutdownLosesNoTask(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const count = 600
	for i := range count {
		f.enqueue("q", fmt.Sprint(i))
	}
	var handled atomic.Int64
	for handled.Load() < count {
		some := make(chan struct{}, count)
		stop := f.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 100}, func(context.Context, *asynq.Task) error {
			handled.Add(1)
			some <- struct{}{}
			return nil
		})
		<-some
		stop()
		info, err := f.inspector.GetQueueInfo("q")
		f.check(err)
		if done := int(handled.Load()); info.Active != 0 || info.ProcessedTotal != done || info.Pending != count-done {
			t.Fatalf("after %d tasks: %+v", done, info)
		}
	}
}

func TestAnAcknowledgementOutlastsARestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	started, finish := make(chan struct{}), make(chan struct{})
	f.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 2}, func(context.Context, *asynq.Task) error {
		started <- struct{}{}
		<-finish
		return nil
	})
	f.enqueue("q", "a")
	<-started
	f.server.Kill()
	close(finish)
	f.server.Restart()
	redistest.Eventually(t, "the task is acknowledged", func() bool {
		info, err := f.inspector.GetQueueInfo("q")
		return err == nil && info.ProcessedTotal == 1 && info.Active == 0
	})
	f.enqueue("q", "b")
	<-started
}

func TestBusyQueuesShareAServerByWeight(t *testing.T) {
	queues, served := newRotation(map[string]int{"a": 3, "b": 1, "late": 1}), map[string]int{}
	for i := range 2000 {
		if i == 1000 {
			clear(served)
		}
		queue, wait := queues.next()
		if wait {
			t.Fatal("the server waits while queues are busy")
		}
		if queue == "late" && i < 1000 {
			queues.report(queue, 0, true)
			continue
		}
		queues.report(queue, 1, false)
		served[queue]++
	}
	for queue, want := range map[string]int{"a": 600, "b": 200, "late": 200} {
		if got := served[queue]; got < want-5 || got > want+5 {
			t.Errorf("served %v", served)
		}
	}
}

// Asynq starts a task's lease of 30 s before it asks for one.
func TestAnIdleServerDoesNotAgeItsNextLease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	feed := newFeed(t.Context(), f.redis, &ServerConfig{Concurrency: 1}, echoID)
	answered := make(chan error, 1)
	go func() {
		_, err := feed.next()
		answered <- err
	}()
	select {
	case err := <-answered:
		if !errors.Is(err, redis.Nil) {
			t.Errorf("got %v", err)
		}
	case <-time.After(leaseSeconds * time.Second / 2):
		t.Error("Asynq still waits for a task")
	}
}

func TestAMessageThatAsynqCannotReadIsArchivedAndCostsNoHandler(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.lua("enqueue(unpack(ARGV))", "q", "bad", `{"type": "json"}`)
	f.enqueue("q", "good")
	cfg := ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 1, Logger: slog.New(slog.DiscardHandler)}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	unclaimed := OnTake{Lua: "local function on_take() return { false } end ", Args: echoID.Args}
	f.check(Serve(ctx, f.redis, cfg, unclaimed, func(_ context.Context, task *asynq.Task, _ *Slot) error {
		if task.Type() != "job" {
			return asynq.SkipRetry
		}
		stop()
		return nil
	}, nil))
	archived, err := f.inspector.ListArchivedTasks("q")
	if err != nil || len(archived) != 1 || string(archived[0].Payload) != `{"type": "json"}` || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("archived %v (%v), and the server ended with %v", archived, err, ctx.Err())
	}
}

func TestADequeueThatRedisComesToLateTakesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.enqueue("q", "a")
	f.check(dequeueScript.Run(t.Context(), f.redis.Home(), f.redis.Pool, nil, "q", 1, time.Now().Add(-time.Second).UnixMilli()).Err())
	f.pending("a")
}

func TestAsynqIsNotToldThatRedisRefusedALease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := &conn{UniversalClient: f.redis.Pool, redis: f.redis}
	f.check(f.server.Client().ACLSetUser(t.Context(), "default", "-evalsha").Err()) // which go-redis does not retry
	f.check(c.ZAddXX(t.Context(), "asynq:{q}:lease", redis.Z{Member: "a"}).Err())
}

func TestAFetchLapsesBeforeItsReadTimesOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for query, timeout := range map[string]time.Duration{"": 5 * time.Second, "?read_timeout=2s": 2 * time.Second, "?read_timeout=-1": time.Hour} {
		r, err := redisx.Dial(t.Context(), f.server.URL()+query)
		f.check(err)
		if lasts := (&feed{redis: r}).fetchLasts(); lasts <= maxWait || lasts >= timeout {
			t.Errorf("with %q it lasts %v", query, lasts)
		}
		f.check(r.Close())
	}
}

func TestShutdownDoesNotOutwaitASilentRedis(t *testing.T) {
	t.Parallel()
	f, began := newFixture(t), make(chan struct{})
	patient, err := redisx.Dial(t.Context(), f.server.URL()+"?read_timeout=1h")
	f.check(err)
	f.enqueue("q", "a")
	f.redis = patient
	stop := f.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 2, ShutdownTimeout: time.Millisecond}, func(ctx context.Context, _ *asynq.Task) error {
		close(began)
		<-ctx.Done()
		return ctx.Err()
	})
	<-began
	f.check(f.server.Client().Do(t.Context(), "CLIENT", "PAUSE", time.Hour.Milliseconds(), "WRITE").Err())
	var stopped atomic.Bool
	go func() { stop(); stopped.Store(true) }()
	redistest.Eventually(t, "the server to stop", stopped.Load)
}
