package queue

import (
	"context"
	"crypto/rand"
	_ "embed"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/dequeue.lua
var dequeueSource string

const (
	maxBatch = 64
	// maxWait bounds the delay that a lost wake-up can cause.
	maxWait = time.Second
	// errorPause keeps Asynq, which retries a failed dequeue at once, from spinning.
	errorPause = 200 * time.Millisecond
)

// OnTake is Lua that runs for each task in the script that dequeues it, which
// saves the handler a round trip.
type OnTake struct {
	// Lua defines on_take(queue, id), whose result goes to the handler.
	Lua string
	// Args gives ARGV from the fourth on, anew for each dequeue.
	Args func() []any
}

// feed answers the dequeue calls of one Asynq server. It fetches as many tasks
// as there are free handlers, so none waits behind another, and it waits for a
// wake-up when all queues are empty.
type feed struct {
	redis   *Redis
	serving context.Context // Asynq's calls do not carry the server's lifetime
	script  *redis.Script
	args    func() []any
	bells   []string // the first is this server's own, to end a wait at shutdown

	free  atomic.Int64
	taken sync.Map // task ID -> on_take's result, until the handler has it

	mu    sync.Mutex
	empty map[string]bool // queues that were empty when last tried
	held  []any           // dequeue.lua's reply, less the tasks handed out
}

func newFeed(serving context.Context, r *Redis, queues []string, concurrency int, onTake OnTake) *feed {
	f := &feed{redis: r, serving: serving, args: onTake.Args, empty: map[string]bool{}}
	f.script = redis.NewScript(Library() + onTake.Lua + dequeueSource)
	f.free.Store(int64(concurrency))
	f.bells = []string{Prefix + "stop:" + rand.Text()}
	for _, queue := range queues {
		f.bells = append(f.bells, Prefix+"wake:"+queue)
	}
	return f
}

// next returns a task's message, or redis.Nil. One already held may be of
// another queue than Asynq asks for; the message names its own.
func (f *feed) next(ctx context.Context, queue string) (any, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.held) == 0 && f.serving.Err() == nil {
		if err := f.fetch(ctx, queue); err != nil {
			Sleep(f.serving, errorPause)
			return nil, err
		}
	}
	if len(f.held) == 0 {
		return nil, redis.Nil
	}
	id, message, taken := f.held[0], f.held[1], f.held[2]
	f.held = f.held[3:]
	f.taken.Store(id, taken)
	f.free.Add(-1)
	return message, nil
}

func (f *feed) fetch(ctx context.Context, queue string) (err error) {
	want := int(min(max(f.free.Load(), 1), maxBatch))
	args := append([]any{queue, want, int(leaseTime.Seconds())}, f.args()...)
	var reply *redis.Cmd
	if len(f.empty) == len(f.bells)-1 {
		clear(f.empty)
		// The dequeue is sent with the wait, so that it runs the moment the wait ends.
		pipe := f.redis.Pool.Pipeline()
		pipe.BLPop(ctx, maxWait, f.bells...)
		reply = f.script.EvalSha(ctx, pipe, nil, args...)
		if _, err := pipe.Exec(ctx); Transient(err) && reply.Val() == nil {
			return err
		}
	}
	if reply == nil || reply.Err() != nil {
		reply = f.script.Run(ctx, f.redis.Pool, nil, args...)
	}
	f.held, err = reply.Slice()
	if err == nil && len(f.held) < 3*want {
		f.empty[queue] = true
	} else {
		delete(f.empty, queue)
	}
	return err
}

// stop ends a wait in progress, and returns once Asynq has every task that was
// fetched. The server's lifetime has ended, so no more are.
func (f *feed) stop(ctx context.Context) error {
	pipe := f.redis.Pool.Pipeline()
	pipe.LPush(ctx, f.bells[0], 1)
	pipe.Expire(ctx, f.bells[0], 2*maxWait)
	_, err := pipe.Exec(ctx)
	for f.holds() {
		time.Sleep(time.Millisecond)
	}
	return err
}

func (f *feed) holds() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.held) > 0
}
