package asynqx

import (
	"context"
	_ "embed"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/extend.lua
	extendSource string
	extendScript = redisx.NewScript(Library + extendSource)
)

// leaseSeconds is Asynq's. A live server renews its leases every 5 s.
const leaseSeconds = 30

// conn is the Redis client that Asynq's server gets. It tells Asynq's scripts
// apart by their keys. One that it does not know passes through, unless it reaches tasks.
type conn struct {
	redis.UniversalClient
	redis *redisx.Redis
	feed  *feed
	probe *probe
	// refuse stops the server.
	refuse context.CancelCauseFunc
	// subscriber outlasts the others: Asynq panics if its subscription's client closes.
	subscriber redis.UniversalClient
}

func (c *conn) Subscribe(ctx context.Context, channels ...string) *redis.PubSub {
	return c.subscriber.Subscribe(ctx, channels...)
}

func (c *conn) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	return c.script(ctx, c.UniversalClient.EvalSha, sha, keys, args)
}

// Eval follows an EvalSha of a script that Redis has forgotten.
func (c *conn) Eval(ctx context.Context, source string, keys []string, args ...any) *redis.Cmd {
	return c.script(ctx, c.UniversalClient.Eval, source, keys, args)
}

func (c *conn) script(ctx context.Context, eval func(context.Context, string, []string, ...any) *redis.Cmd, script string, keys []string, args []any) *redis.Cmd {
	send := func() *redis.Cmd { return eval(context.WithoutCancel(ctx), script, keys, args...) }
	switch purpose := purposeOf(keys); purpose {
	case dequeues:
		return redis.NewCmdResult(c.feed.next())
	case deletes, settles:
		switch {
		case c.probe.takeAck(args[0]) || c.feed.acks.takeDropped(args[0]):
		case purpose == deletes:
			c.feed.acks.add(ackGroup{queueOf(keys[0]), keys[3]}, args[0])
		default:
			return briefly(acknowledgePatience, func() *redis.Cmd { return c.acknowledge(send) })
		}
		return redis.NewCmdResult("OK", nil)
	case reportsServer:
		return briefly(heartbeatPatience, send)
	case listsExpired:
		// Asynq's recoverer goes by the local clock and spends retries. Maintain does its job.
		return redis.NewCmdResult([]any{}, nil)
	case unknownMove: // it would take tasks with no claim, or put them where Stride does not look
		err := unfitAsynq("it runs an unknown script on %s", strings.Join(keys, ", "))
		c.refuse(err)
		return redis.NewCmdResult(nil, err)
	default:
		return send()
	}
}

func queueOf(key string) string { return key[len("asynq:{"):strings.LastIndexByte(key, '}')] }

// acknowledge retries, archives or requeues a task. It outlasts an outage,
// because Asynq's own second try uses a context
// that it has already cancelled. A task that is no longer active was requeued,
// or acknowledged by a call whose reply was lost: neither is an error.
func (c *conn) acknowledge(call func() *redis.Cmd) (cmd *redis.Cmd) {
	err := redisx.Retry(c.feed.serving, func() error {
		cmd = call()
		return cmd.Err()
	})
	if err != nil && redis.HasErrorPrefix(err, "NOT FOUND") {
		return redis.NewCmdResult("OK", nil)
	}
	return cmd
}

// ZAddXX extends leases by Redis's clock. It never fails, as Asynq would cancel
// every call once Redis had refused for the length of a lease. Only reap ends one.
func (c *conn) ZAddXX(ctx context.Context, key string, members ...redis.Z) *redis.IntCmd {
	if !strings.HasSuffix(key, "}:lease") {
		return c.UniversalClient.ZAddXX(ctx, key, members...)
	}
	p, queue := c.redis.Locate(queueOf(key))
	args := append(make([]any, 0, 1+len(members)), queue)
	for _, lease := range members {
		args = append(args, lease.Member)
	}
	return briefly(heartbeatPatience, func() *redis.IntCmd {
		extendScript.Try(ctx, p, c.redis.Pool, nil, args...)
		return new(redis.IntCmd)
	})
}

const serversKey, workersKey = "asynq:servers", "asynq:workers"

// ZAdd lists the server for the monitor.
func (c *conn) ZAdd(ctx context.Context, key string, members ...redis.Z) *redis.IntCmd {
	if key != serversKey && key != workersKey {
		return c.UniversalClient.ZAdd(ctx, key, members...)
	}
	return briefly(heartbeatPatience, func() *redis.IntCmd { return c.UniversalClient.ZAdd(ctx, key, members...) })
}

const (
	// One goroutine makes the calls of Asynq's heartbeat in turn, and no task starts
	// meanwhile, so one silent master would stop the server and cost it every lease.
	heartbeatPatience = 50 * time.Millisecond
	// Until Asynq has acknowledged a task, the one that has taken over its slot waits
	// with no heartbeat.
	acknowledgePatience = silence / 5
)

// briefly leaves a slow call to finish, and has it pass for done.
func briefly[T any](patience time.Duration, call func() *T) *T {
	answered := make(chan *T, 1)
	go func() { answered <- call() }()
	select {
	case answer := <-answered:
		return answer
	case <-time.After(patience):
		return new(T)
	}
}
