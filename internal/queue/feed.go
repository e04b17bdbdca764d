package queue

import (
	"context"
	"crypto/rand"
	_ "embed"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/dequeue.lua
	dequeueSource string
	//go:embed lua/requeue.lua
	requeueSource string
	//go:embed lua/put_back.lua
	putBackSource string

	dequeueScript = redis.NewScript(Library() + dequeueSource)
	putBackScript = redis.NewScript(Library() + requeueSource + putBackSource)
)

const (
	maxBatch = 128
	// maxWait bounds the delay that a lost wake-up can cause.
	maxWait = time.Second
	// maxHold is how long a fetched task may wait for a handler. Nothing extends
	// its lease meanwhile, so after that it is left for Maintain to requeue.
	maxHold = 5 * time.Second
	// errorPause keeps Asynq, which retries a failed dequeue at once, from spinning.
	errorPause = 200 * time.Millisecond
)

// feed answers the dequeue calls of one Asynq server, which come from a single
// goroutine. It fetches as many tasks as there are free handlers, and waits for
// a wake-up when all queues are empty.
type feed struct {
	redis       *Redis
	serving     context.Context // Asynq's calls do not carry the server's lifetime
	concurrency int
	busy        atomic.Int64

	bells []string        // the first is this server's own, to end a wait at shutdown
	empty map[string]bool // queues that were empty when last tried

	held      []string // id, message, id, message...
	heldQueue string
	heldSince time.Time
}

func newFeed(serving context.Context, r *Redis, queues []string, concurrency int) *feed {
	f := &feed{redis: r, serving: serving, concurrency: concurrency, empty: map[string]bool{}}
	f.bells = []string{Prefix + "stop:" + rand.Text()}
	for _, queue := range queues {
		f.bells = append(f.bells, Prefix+"wake:"+queue)
	}
	return f
}

// next returns a task's message, or redis.Nil. One already held may be of
// another queue than Asynq asks for; the message names its own.
func (f *feed) next(ctx context.Context, queue string) (string, error) {
	if f.serving.Err() != nil {
		return "", redis.Nil
	}
	if len(f.held) == 0 || time.Since(f.heldSince) > maxHold {
		if err := f.fetch(ctx, queue); err != nil {
			Sleep(f.serving, errorPause)
			return "", err
		}
	}
	if len(f.held) == 0 || f.serving.Err() != nil {
		return "", redis.Nil
	}
	message := f.held[1]
	f.held = f.held[2:]
	f.busy.Add(1)
	return message, nil
}

func (f *feed) fetch(ctx context.Context, queue string) (err error) {
	want := min(max(f.concurrency-int(f.busy.Load()), 1), maxBatch)
	args := []any{queue, want, int(leaseTime.Seconds())}
	var reply *redis.Cmd
	if len(f.empty) == len(f.bells)-1 {
		clear(f.empty)
		// The dequeue is sent with the wait, so that it runs the moment the wait ends.
		pipe := f.redis.Pool.Pipeline()
		pipe.BLPop(ctx, maxWait, f.bells...)
		reply = dequeueScript.EvalSha(ctx, pipe, nil, args...)
		if _, err := pipe.Exec(ctx); Transient(err) && reply.Val() == nil {
			return err
		}
	}
	if reply == nil || reply.Err() != nil {
		reply = dequeueScript.Run(ctx, f.redis.Pool, nil, args...)
	}
	f.held, err = reply.StringSlice()
	f.heldQueue, f.heldSince = queue, time.Now()
	if err == nil && len(f.held) < 2*want {
		f.empty[queue] = true
	} else {
		delete(f.empty, queue)
	}
	return err
}

// interrupt ends a wait in progress.
func (f *feed) interrupt(ctx context.Context) error {
	pipe := f.redis.Pool.Pipeline()
	pipe.LPush(ctx, f.bells[0], 1)
	pipe.Expire(ctx, f.bells[0], 2*maxWait)
	_, err := pipe.Exec(ctx)
	return err
}

// putBack requeues the tasks that were never handed out. Asynq has stopped.
func (f *feed) putBack(ctx context.Context) error {
	if len(f.held) == 0 || time.Since(f.heldSince) > maxHold {
		return nil
	}
	var args []any
	for i := len(f.held) - 2; i >= 0; i -= 2 {
		args = append(args, f.heldQueue, f.held[i])
	}
	return putBackScript.Run(ctx, f.redis.Pool, nil, args...).Err()
}
