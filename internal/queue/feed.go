package queue

import (
	"context"
	"crypto/rand"
	_ "embed"
	"log/slog"
	"slices"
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
	// errorPause follows a failed call that is made in a loop.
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
	weights map[string]int
	bells   []string // the first is this server's own, to end a wait at shutdown

	free  atomic.Int64  // handlers with no task, running or on its way
	freed chan struct{} // free has risen

	// Whoever may yet send on messages holds senders for reading.
	senders  sync.RWMutex
	messages chan any
	taken    sync.Map // task ID -> what its handler is to get
}

func newFeed(serving context.Context, r *Redis, cfg *ServerConfig, onTake OnTake) *feed {
	f := &feed{
		redis: r, serving: serving, args: onTake.Args, weights: cfg.Queues,
		script: redis.NewScript(Library() + onTake.Lua + dequeueSource),
		bells:  []string{Prefix + "stop:" + rand.Text()},
		freed:  make(chan struct{}, 1), messages: make(chan any, cfg.Concurrency),
	}
	f.free.Store(int64(cfg.Concurrency))
	for queue := range cfg.Queues {
		f.bells = append(f.bells, Prefix+"wake:"+queue)
	}
	return f
}

// next waits for a task's message, or gives redis.Nil at shutdown. The task may
// be of another queue than Asynq asks for; the message names its own.
func (f *feed) next() (any, error) {
	if message, ok := <-f.messages; ok {
		return message, nil
	}
	return nil, redis.Nil
}

func (f *feed) deliver(id, message, taken any) {
	f.taken.Store(id, taken)
	f.messages <- message
}

// run fetches tasks until the server's lifetime ends.
func (f *feed) run(log *slog.Logger) {
	queues := newRotation(f.weights)
	Every(f.serving, 0, log.With("job", "take tasks"), func() (bool, error) {
		for f.free.Load() == 0 {
			select {
			case <-f.freed:
			case <-f.serving.Done():
				return false, nil
			}
		}
		queue, wait := queues.next()
		want := int(min(f.free.Load(), maxBatch))
		got, err := f.fetch(queue, want, wait)
		queues.report(queue, got, err == nil && got < want)
		return true, err
	})
}

func (f *feed) fetch(queue string, want int, wait bool) (got int, err error) {
	ctx := context.WithoutCancel(f.serving) // a task that Redis has handed out must arrive
	args := append([]any{queue, want, leaseSeconds}, f.args()...)
	var reply *redis.Cmd
	if wait {
		// The dequeue is sent with the wait, so that it runs the moment the wait ends.
		pipe := f.redis.Pool.Pipeline()
		pipe.BLPop(ctx, maxWait, f.bells...)
		reply = f.script.EvalSha(ctx, pipe, nil, args...)
		if _, err := pipe.Exec(ctx); Transient(err) && reply.Val() == nil {
			return 0, err
		}
	}
	if reply == nil || reply.Err() != nil {
		reply = f.script.Run(ctx, f.redis.Pool, nil, args...)
	}
	tasks, err := reply.Slice()
	f.free.Add(-int64(len(tasks) / 3))
	for task := range slices.Chunk(tasks, 3) {
		f.deliver(task[0], task[1], task[2])
	}
	return len(tasks) / 3, err
}

// stop ends a wait in progress, and returns once Asynq has every task that was
// fetched. The server's lifetime has ended, so no more are.
func (f *feed) stop(ctx context.Context) error {
	pipe := f.redis.Pool.Pipeline()
	pipe.LPush(ctx, f.bells[0], 1)
	pipe.Expire(ctx, f.bells[0], 2*maxWait)
	_, err := pipe.Exec(ctx)

	f.senders.Lock()
	close(f.messages)
	f.senders.Unlock()
	for len(f.messages) > 0 {
		time.Sleep(time.Millisecond)
	}
	return err
}
