package asynqx

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx"
)

//go:embed lua/dequeue.lua
var dequeueSource string

const (
	maxBatch = 64
	// maxWait bounds the delay that a lost wake-up can cause.
	maxWait = redisx.LongestBlock
	// longestFetch is for a Redis with a long read timeout, or none: see fetchLasts.
	longestFetch = 4 * time.Second
)

// OnTake is Lua that runs in the script that dequeues tasks, which saves their
// handlers a round trip.
type OnTake struct {
	// Lua defines on_take(queue, ids). It returns a value for each task's handler, which
	// is false for a task that it does not know.
	Lua string
	// Args gives ARGV from the fourth on, anew for each dequeue.
	Args func() []any
}

// feed answers the dequeue calls of one Asynq server. It fetches as many tasks
// as there are free handlers, so none waits behind another, and it waits for a
// wake-up when all queues are empty.
type feed struct {
	redis   *redisx.Redis
	serving context.Context // Asynq's calls do not carry the server's lifetime
	script  *redisx.Script
	args    func() []any
	weights map[string]int
	id      string // names this server's own wake-up lists, which end its waits at shutdown
	acks    *acks

	batch int64         // the most tasks in one fetch
	free  atomic.Int64  // handlers with no task, running or on its way
	freed chan struct{} // free has risen
	turn  chan struct{} // the partitions take handlers in turn

	// Whoever may yet send on messages holds senders for reading.
	senders  sync.RWMutex
	messages chan any
	taken    sync.Map // task ID -> what its handler is to get
}

func newFeed(serving context.Context, r *redisx.Redis, cfg *ServerConfig, onTake OnTake) *feed {
	f := &feed{
		redis: r, serving: serving, args: onTake.Args, weights: cfg.Queues,
		script: redisx.NewScript(Library + onTake.Lua + dequeueSource), id: rand.Text(), acks: newAcks(),
		freed: make(chan struct{}, 1), turn: make(chan struct{}, 1), messages: make(chan any, cfg.Concurrency),
	}
	f.free.Store(int64(cfg.Concurrency))
	// A fetch from a silent master keeps its handlers until it times out.
	f.batch = int64(min(maxBatch, max(2*cfg.Concurrency/len(r.Partitions), 1)))
	return f
}

// queuesIn returns the server's queues in a partition, with their weights.
func (f *feed) queuesIn(p *redisx.Partition) map[string]int {
	weights := maps.Clone(f.weights)
	maps.DeleteFunc(weights, func(queue string, _ int) bool { return !p.HasQueue(queue) })
	return weights
}

func (f *feed) partitions() []*redisx.Partition {
	return slices.DeleteFunc(slices.Clone(f.redis.WithQueues()), func(p *redisx.Partition) bool { return len(f.queuesIn(p)) == 0 })
}

func (f *feed) stopKey(p *redisx.Partition) string { return p.Prefix + "stop:" + f.id }

// next waits for a task's message, or gives redis.Nil. The task may be of another
// queue than Asynq asks for; the message names its own. Asynq dates the task's
// lease from before it asked, and cancels a task whose lease has run out, so the
// wait must be short.
func (f *feed) next() (any, error) {
	var timeout <-chan time.Time
	if len(f.messages) == 0 { // only Asynq's one loop takes any
		timeout = time.After(maxWait)
	}
	select {
	case message, ok := <-f.messages:
		if ok {
			return message, nil
		}
	case <-timeout:
	}
	return nil, redis.Nil
}

func (f *feed) deliver(id, message, taken any) {
	f.taken.Store(id, taken)
	f.messages <- message
}

// discard takes back a probe that Asynq has not asked for, as stop would wait for it.
func (f *feed) discard() {
	select {
	case <-f.messages:
	default:
	}
}

func (f *feed) addFree(handlers int) {
	if handlers > 0 {
		f.free.Add(int64(handlers))
		redisx.Notify(f.freed)
	}
}

// reserve waits for free handlers and takes them, or gives 0 at shutdown.
func (f *feed) reserve() int {
	f.turn <- struct{}{}
	defer func() { <-f.turn }()
	for f.free.Load() == 0 {
		select {
		case <-f.freed:
		case <-f.serving.Done():
			return 0
		}
	}
	handlers := min(f.free.Load(), f.batch)
	f.free.Add(-handlers)
	return int(handlers)
}

// run fetches a partition's tasks until the server's lifetime ends.
func (f *feed) run(p *redisx.Partition, log *slog.Logger) {
	ctx := context.WithoutCancel(f.serving) // a task that Redis has handed out must arrive
	queues, wakeUps := newRotation(f.queuesIn(p)), []string{f.stopKey(p)}
	for _, queue := range queues.names {
		wakeUps = append(wakeUps, p.Prefix+"wake:"+queue)
	}
	failed := false
	redisx.Every(f.serving, 0, log.With("job", "take tasks"), func() (bool, error) {
		if f.redis.Halted() != nil { // which is logged once elsewhere
			redisx.Sleep(f.serving, redisx.ErrorPause)
			return false, nil
		}
		queue, wait := queues.next()
		var waitFor []string
		if wait && len(f.redis.Partitions) == 1 {
			waitFor = wakeUps
		} else if wait || failed && len(f.redis.Partitions) > 1 { // with no handlers reserved, as other partitions may need them
			if err := f.redis.Pool.BLPop(ctx, maxWait, wakeUps...).Err(); err != nil && !errors.Is(err, redis.Nil) {
				failed = true
				p.FindMaster(ctx)
				return false, err
			}
		}
		want := f.reserve()
		if want == 0 {
			return false, nil
		}
		got, err := f.fetch(ctx, p, queue, want, waitFor)
		f.addFree(want - got)
		failed = err != nil
		queues.report(queue, got, err == nil && got < want)
		return true, err
	})
}

// fetchLasts is how long a fetch is good for, which must end before the read timeout. A Redis
// that thaws runs what it was sent, and would claim tasks for a server that no longer waits.
func (f *feed) fetchLasts() time.Duration {
	if timeout := f.redis.ReadTimeout(); timeout > 0 {
		return min(timeout*4/5, longestFetch)
	}
	return longestFetch
}

// fetch first waits for a wake-up in one of the lists, if it is given any.
func (f *feed) fetch(ctx context.Context, p *redisx.Partition, queue string, want int, wakeUps []string) (got int, err error) {
	if f.redis.Halted() != nil || f.serving.Err() != nil { // since the wait for a handler began
		return 0, nil
	}
	args := append([]any{queue, want, p.Now(ctx).Add(f.fetchLasts()).UnixMilli()}, f.args()...)
	var reply *redis.Cmd
	if wakeUps != nil {
		// The dequeue is sent with the wait, so that it runs the moment the wait ends.
		pipe := f.redis.Pool.Pipeline()
		pipe.BLPop(ctx, maxWait, wakeUps...)
		reply = f.script.Try(ctx, p, pipe, nil, args...)
		if _, err := pipe.Exec(ctx); redisx.Transient(err) && reply.Val() == nil {
			return 0, err
		}
	}
	if reply == nil || reply.Err() != nil {
		reply = f.script.Try(ctx, p, f.redis.Pool, nil, args...)
	}
	lists, err := reply.Slice()
	if len(lists) == 0 {
		return 0, err
	}
	ids, messages, taken := lists[0].([]any), lists[1].([]any), lists[2].([]any)
	for i, id := range ids {
		if taken[i] == nil { // any producer may have written it
			messages[i] = readable(p, queue, id.(string), messages[i].(string))
		}
		f.deliver(id, messages[i], taken[i])
	}
	return len(ids), err
}

// stop ends the waits in progress, and returns once Asynq has every task that was
// fetched. The server's lifetime has ended, so no more are.
func (f *feed) stop(ctx context.Context) error {
	pipe := f.redis.Pool.Pipeline()
	for _, p := range f.partitions() {
		pipe.LPush(ctx, f.stopKey(p), 1)
		pipe.Expire(ctx, f.stopKey(p), 2*maxWait)
	}
	_, err := pipe.Exec(ctx)
	if redisx.HasErrorPrefix(err, "OOM") { // the waits end by themselves
		err = nil
	}

	f.senders.Lock()
	close(f.messages)
	f.senders.Unlock()
	for len(f.messages) > 0 {
		time.Sleep(time.Millisecond)
	}
	return err
}
