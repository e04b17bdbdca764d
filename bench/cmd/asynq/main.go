// Command asynq measures plain Asynq with hand-chained tasks. It keeps no
// workflow state, history or result, so it is a floor and not an engine.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/bench/bench"
)

var (
	addr        = flag.String("addr", "127.0.0.1:17379", "Redis address")
	concurrency = flag.Int("concurrency", 0, "handlers per server (0: Asynq's default)")
	poll        = flag.Duration("poll", 0, "TaskCheckInterval (0: Asynq's default)")
	servers     = flag.Int("servers", 1, "servers in this process; each dequeues one task at a time")
	pool        = flag.Int("pool", 0, "Redis connections per client or server (0: the default)")
)

const branchTask = "branch"

type message struct {
	Run   string      `json:"run"`
	Value bench.Value `json:"value"`
	Done  int         `json:"done,omitempty"` // chain steps so far
}

// joinScript adds one branch to a run's sum and returns the sum to the last
// branch only. It would count a redelivered branch twice.
var joinScript = redis.NewScript(`
local sum = redis.call('HINCRBY', KEYS[1], 'sum', ARGV[1])
if redis.call('HINCRBY', KEYS[1], 'n', 1) < tonumber(ARGV[2]) then return false end
redis.call('DEL', KEYS[1])
return sum`)

type app struct {
	client *asynq.Client
	rdb    *redis.Client
}

func (a app) enqueue(ctx context.Context, kind string, m message) error {
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = a.client.EnqueueContext(ctx, asynq.NewTask(kind, payload))
	return err
}

func (a app) purchase(ctx context.Context, m message) (err error) {
	if m.Value.Amount > bench.ReviewAbove {
		m.Value = bench.NeedsReview(m.Value)
	} else if m.Value, err = bench.AutoApprove(ctx, m.Value); err != nil {
		return err
	}
	bench.Finished(m.Run, m.Value)
	return nil
}

func (a app) chain(ctx context.Context, m message) (err error) {
	if m.Value, err = bench.AddOne(ctx, m.Value); err != nil {
		return err
	}
	if m.Done++; m.Done < bench.ChainLength {
		return a.enqueue(ctx, bench.Chain, m)
	}
	bench.Finished(m.Run, m.Value)
	return nil
}

func (a app) fanout(ctx context.Context, m message) (err error) {
	for i := 0; i < bench.FanoutWidth && err == nil; i++ {
		err = a.enqueue(ctx, branchTask, message{Run: m.Run, Value: bench.Branch(m.Value, i)})
	}
	return err
}

func (a app) branch(ctx context.Context, m message) error {
	out, err := bench.AddOne(ctx, m.Value)
	if err != nil {
		return err
	}
	sum, err := joinScript.Run(ctx, a.rdb, []string{"join:" + m.Run}, out.Amount, bench.FanoutWidth).Int()
	if errors.Is(err, redis.Nil) {
		return nil
	}
	if err == nil {
		bench.Finished(m.Run, bench.Value{Amount: sum})
	}
	return err
}

func main() {
	flag.Parse()
	conn := asynq.RedisClientOpt{Addr: *addr, PoolSize: *pool}
	rdb := conn.MakeRedisClient().(*redis.Client)
	a := app{asynq.NewClientFromRedisClient(rdb), rdb}

	mux := asynq.NewServeMux()
	for kind, handle := range map[string]func(context.Context, message) error{
		bench.Purchase: a.purchase, bench.Chain: a.chain, bench.Fanout: a.fanout, branchTask: a.branch,
	} {
		mux.HandleFunc(kind, func(ctx context.Context, t *asynq.Task) error {
			var m message
			bench.Check(json.Unmarshal(t.Payload(), &m))
			bench.Check(handle(ctx, m)) // fail the cell; a retry would hide the error
			return nil
		})
	}
	for range *servers {
		cfg := asynq.Config{Concurrency: *concurrency, TaskCheckInterval: *poll, LogLevel: asynq.WarnLevel}
		bench.Check(asynq.NewServer(conn, cfg).Start(mux))
	}

	inFlight := map[string]int{bench.Purchase: 256, bench.Chain: 256, bench.Fanout: 16}
	if *poll == 0 || *poll > 100*time.Millisecond {
		// An empty queue costs a long sleep, so keep a deeper backlog.
		inFlight[bench.Purchase] = 2048
	}
	bench.Measure(bench.Peer{
		InFlight: inFlight,
		Start: func(ctx context.Context, workload, id string, in bench.Value) (bench.Wait, error) {
			err := a.enqueue(ctx, workload, message{Run: id, Value: in})
			return func() (bench.Value, error) { return bench.AwaitFinished(ctx, id) }, err
		},
	})
}
