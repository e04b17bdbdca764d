package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Each call counts in a key of its own choice, and then joins a set and a queue.
const counting = `return each_call(function(first, last)
  local key, set, id = unpack(ARGV, first, last)
  redis.call('INCR', key)
  add_later(set, '0', id)
  enqueue_later('q', id, 'message')
  return id
end)`

// together sends calls as one bundle.
func (f *fixture) together(calls ...[]any) (bundle []*waitingCall) {
	for _, words := range calls {
		bundle = append(bundle, &waitingCall{Call: Call{Words: words}, answered: make(chan struct{})})
	}
	_ = NewBundler(counting).send(f.Context(), f.redis.Home(), bundle)
	return bundle
}

func (f *fixture) pending(want ...string) {
	f.Helper()
	if got := f.server.Client().LRange(f.Context(), "asynq:{q}:pending", 0, -1).Val(); !slices.Equal(got, want) {
		f.Errorf("pending: %q, want %q", got, want)
	}
}

func TestCallsAtOnceShareScriptsAndGetTheirOwnReplies(t *testing.T) {
	t.Parallel()
	const calls = 3000
	f, bundler := newFixture(t), NewBundler(counting)
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() {
			id := strconv.Itoa(i)
			call := Call{Words: []any{"count", "set", id}, Bytes: i % 100 * LargeCall / 98}
			if reply, err := bundler.Do(t.Context(), f.redis.Home(), call); reply != id || err != nil {
				t.Errorf("call %s got %v, %v", id, reply, err)
			}
		})
	}
	callers.Wait()
	db, ctx := f.server.Client(), t.Context()
	got := fmt.Sprint(db.Get(ctx, "count").Val(), " ", db.ZCard(ctx, "set").Val(), db.LLen(ctx, "asynq:{q}:pending").Val())
	if want := fmt.Sprint(calls, calls, calls); got != want {
		t.Errorf("counted, listed and queued %s, want %s", got, want)
	}
	var scripts int
	_, err := fmt.Sscanf(db.InfoMap(ctx, "commandstats").Item("Commandstats", "cmdstat_evalsha"), "calls=%d", &scripts)
	if err != nil || scripts >= calls {
		t.Errorf("%d calls took %d scripts (%v)", calls, scripts, err)
	}
}

func TestACallThatFailsSpoilsNoOtherOfItsBundle(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.check(f.server.Client().LPush(t.Context(), "damaged", 1).Err())
	got := f.together([]any{"count", "set", "a"}, []any{"damaged", "set", "b"}, []any{"count", "set", "c"})
	if got[0].reply != "a" || got[2].reply != "c" || errors.Join(got[0].err, got[2].err) != nil || !redis.HasErrorPrefix(got[1].err, "WRONGTYPE") {
		t.Errorf("got %v, %v and %v", got[0], got[1], got[2])
	}
	f.pending("c", "a")
}

func TestADamagedSetKeepsNoTaskOfItsBundleOutOfTheQueue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.check(f.server.Client().LPush(t.Context(), "damaged", 1).Err())
	got := f.together([]any{"count", "damaged", "a"}, []any{"count", "set", "b"})
	if !redis.HasErrorPrefix(got[0].err, "WRONGTYPE") || f.server.Client().ZCard(t.Context(), "set").Val() != 1 {
		t.Errorf("got %v", got[0])
	}
	f.pending("b", "a")
}

func TestACallerNeedNotOutwaitASilentRedis(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	db := f.server.Client()
	f.check(db.Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for db.InfoMap(ctx, "clients").Item("Clients", "blocked_clients") == "0" {
			Sleep(ctx, errorPause/20)
		}
		cancel()
	}()
	if _, err := NewBundler(counting).Do(ctx, f.redis.Home(), Call{Words: []any{"count", "set", "a"}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.check(db.Do(t.Context(), "CLIENT", "UNPAUSE").Err())
}
