package asynqx

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/testkit/redistest"
)

// otherAsynq changes the calls of one of Asynq's scripts, as another version might.
type otherAsynq struct {
	*conn
	kind string // of a key that only that script has
	call func(send func(keys ...string) *redis.Cmd, keys []string) *redis.Cmd
}

func (o otherAsynq) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	send := func(keys ...string) *redis.Cmd { return o.conn.EvalSha(ctx, sha, keys, args...) }
	if slices.ContainsFunc(keys, func(key string) bool { return kindOf(key) == o.kind }) {
		return o.call(send, keys)
	}
	return send(keys...)
}

func (o otherAsynq) config() ServerConfig {
	return ServerConfig{
		Queues: map[string]int{"q": 1}, Concurrency: 1, Logger: slog.New(slog.DiscardHandler), ShutdownTimeout: time.Millisecond,
		intercept: func(c *conn) redis.UniversalClient { o.conn = c; return o },
	}
}

func oneMoreKey(send func(...string) *redis.Cmd, keys []string) *redis.Cmd {
	return send(append(keys, "asynq:{q}:limit")...)
}

func TestAServerOnAnUnfitAsynqTakesNoTask(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		asynq    otherAsynq
		patience time.Duration
		want     string
	}{
		"dequeue": {asynq: otherAsynq{kind: "paused", call: oneMoreKey}, want: "unknown script on asynq:{q}:pending"},
		"done":    {asynq: otherAsynq{kind: "processed", call: oneMoreKey}, want: "unknown script"},
		"retry":   {asynq: otherAsynq{kind: "retry", call: oneMoreKey}, want: "unknown script"},
		"archive": {asynq: otherAsynq{kind: "archived", call: oneMoreKey}, want: "unknown script"},
		"a dequeue by other means": {otherAsynq{kind: "paused", call: func(func(...string) *redis.Cmd, []string) *redis.Cmd {
			time.Sleep(time.Millisecond)
			return redis.NewCmdResult(nil, redis.Nil)
		}}, time.Millisecond, "did not pass through"},
		"another message format": {asynq: otherAsynq{kind: "paused", call: func(send func(...string) *redis.Cmd, keys []string) *redis.Cmd {
			reply := send(keys...)
			if message, ok := reply.Val().([]byte); ok {
				reply.SetVal(appendString(message, fieldType, "misread"))
			}
			return reply
		}}, want: "as it was sent"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, cfg := newFixture(t), c.asynq.config()
			cfg.probePatience = c.patience
			f.enqueue("q", "a")
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			err := Serve(ctx, f.redis, cfg, echoID, func(context.Context, *asynq.Task, *Slot) error { return nil }, stop)
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "go.mod") {
				t.Errorf("got %v", err)
			}
			f.pending("a")
		})
	}
}

func TestAnUnknownScriptThatComesLaterStopsTheServer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	_, err := f.client.Enqueue(asynq.NewTask("job", nil), asynq.Queue("q"), asynq.Retention(time.Hour))
	f.check(err)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	cfg := otherAsynq{kind: "completed", call: oneMoreKey}.config()
	err = Serve(ctx, f.redis, cfg, echoID, func(context.Context, *asynq.Task, *Slot) error { return nil }, nil)
	if err == nil || !strings.Contains(err.Error(), "unknown script") {
		t.Errorf("got %v", err)
	}
}

func TestTasksOfPlainClientsNeedNoUnknownScript(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	unique, kept := asynq.Unique(time.Hour), asynq.Retention(time.Hour)
	for i, options := range [][]asynq.Option{{unique}, {kept}, {unique, kept}} {
		_, err := f.client.Enqueue(asynq.NewTask("job", []byte{byte(i)}), append(options, asynq.Queue("q"))...)
		f.check(err)
	}
	f.serve(ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 1}, func(context.Context, *asynq.Task) error { return nil })
	redistest.Eventually(t, "all to be done", func() bool {
		info, err := f.inspector.GetQueueInfo("q")
		return err == nil && info.ProcessedTotal == 3 && info.Completed == 2
	})
}

func TestTheAdvisedAsynqIsTheOneInGoMod(t *testing.T) {
	module, err := os.ReadFile("../../go.mod")
	if err != nil || !strings.Contains(string(module), "github.com/hibiken/asynq "+testedAsynq+"\n") {
		t.Errorf("go.mod does not require Asynq %s: %v", testedAsynq, err)
	}
}

func TestProbesPassOnAFullRedisAndLeaveNothing(t *testing.T) {
	t.Parallel()
	for _, maxMemory := range []string{"0", "1"} {
		f, logged := newFixture(t), new(strings.Builder)
		f.check(f.server.Client().ConfigSet(t.Context(), "maxmemory", maxMemory).Err())
		f.check(ProbeRouting(t.Context(), f.redis))
		ctx, stop := context.WithCancel(t.Context())
		cfg := ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 1, Logger: slog.New(slog.NewTextHandler(logged, nil))}
		f.check(Serve(ctx, f.redis, cfg, echoID, nil, stop))
		stop()
		if keys := f.server.Client().Keys(t.Context(), "*probe*").Val(); len(keys) > 0 {
			t.Errorf("with maxmemory %s, Redis has %q", maxMemory, keys)
		}
		if strings.Contains(logged.String(), "probe") {
			t.Error(logged)
		}
	}
}

// Asynq passes a message's unique key to its script, whatever the producer has made of it.
func TestATaskWithAForeignUniqueKeyStopsNoServer(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	task := Task{Queue: "q", ID: "a", Type: "job", Timeout: time.Minute}
	f.lua("enqueue(unpack(ARGV))", task.Queue, task.ID, appendString(task.Message(f.redis.Home()), fieldUnique, "locks:order-1"))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	cfg, handled := ServerConfig{Queues: map[string]int{"q": 1}, Concurrency: 1, Logger: slog.New(slog.DiscardHandler)}, make(chan string, 1)
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(ctx, f.redis, cfg, OnTake{Lua: "local function on_take(_, ids) return { false } end\n", Args: echoID.Args},
			func(_ context.Context, t *asynq.Task, _ *Slot) error { handled <- t.Type(); return nil }, nil)
	}()
	redistest.Eventually(t, "the task to be done", func() bool {
		info, err := f.inspector.GetQueueInfo("q")
		return len(ended) > 0 || err == nil && info.ProcessedTotal == 1
	})
	stop()
	f.check(<-ended)
	if kind := <-handled; kind != task.Type {
		t.Errorf("the handler got %q", kind)
	}
}
