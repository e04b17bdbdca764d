package redisx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/testkit/redistest"
)

// Each call counts in a key of its own choice, and then joins a set and a queue.
const counting = `local queued = {}
gathered[#gathered + 1] = { queued, function(key, ...) redis.call('LPUSH', key, ...) end }
return each_call(function(first, last)
  local key, set, id = unpack(ARGV, first, last)
  redis.call('INCR', key)
  add_later(set, '0', id)
  gather(queued, 'queue', id)
  return id
end)`

// together sends calls as one bundle.
func (f *fixture) together(args ...[]string) []answer {
	calls := make([]Call, len(args))
	for i := range args {
		calls[i].Args = NewArgs(args[i]...)
	}
	return NewBundler(counting).send(f.Context(), f.redis.Home(), calls)
}

func (f *fixture) pending(want ...string) {
	f.Helper()
	if got := f.server.Client().LRange(f.Context(), "queue", 0, -1).Val(); !slices.Equal(got, want) {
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
			call := Call{Args: NewArgs("count", "set", id), ReplyBytes: i % 100 * largeCall / 98}
			if reply, err := bundler.Do(t.Context(), f.redis.Home(), call); reply != id || err != nil {
				t.Errorf("call %s got %v, %v", id, reply, err)
			}
		})
	}
	callers.Wait()
	db, ctx := f.server.Client(), t.Context()
	got := fmt.Sprint(db.Get(ctx, "count").Val(), " ", db.ZCard(ctx, "set").Val(), db.LLen(ctx, "queue").Val())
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
	got := f.together([]string{"count", "set", "a"}, []string{"damaged", "set", "b"}, []string{"count", "set", "c"})
	if got[0].reply != "a" || got[2].reply != "c" || errors.Join(got[0].err, got[2].err) != nil || !redis.HasErrorPrefix(got[1].err, "WRONGTYPE") {
		t.Errorf("got %v, %v and %v", got[0], got[1], got[2])
	}
	f.pending("c", "a")
}

func TestTheCallsOfAGroupReachTheScriptAsOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const joining = `return each_call(function(first, last)
	  assert(ARGV[first] ~= 'bad', 'refused')
	  local replies = {}
	  for i = first + 1, last do
	    replies[i - first] = ARGV[i] .. ' of ' .. table.concat(ARGV, '', first, last)
	  end
	  return replies
	end)`
	var calls []Call
	for i, group := range []string{"a", "bad", "b", "a", "a", "bad"} {
		calls = append(calls, Call{Args: NewArgs().Int(int64(i)), Group: group, Lead: func() *Args { return NewArgs(group) }})
	}
	calls[0].Args = nil // its caller has left
	var got []any
	for _, a := range NewBundler(joining).send(f.Context(), f.redis.Home(), calls)[1:] {
		if got = append(got, a.reply); (a.reply == nil) != (a.err != nil) {
			t.Errorf("got %v and %v", a.reply, a.err)
		}
	}
	if want := []any{nil, "2 of b2", "3 of a34", "4 of a34", nil}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADamagedSetFailsOnlyItsOwnCallsAndKeepsNoTaskOutOfTheQueue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.check(f.server.Client().LPush(t.Context(), "damaged", 1).Err())
	got := f.together([]string{"count", "damaged", "a"}, []string{"count", "set", "b"})
	if !redis.HasErrorPrefix(got[0].err, "WRONGTYPE") || got[1] != (answer{reply: "b"}) || f.server.Client().ZCard(t.Context(), "set").Val() != 1 {
		t.Errorf("got %v", got)
	}
	f.pending("b", "a")
}

func TestASlowBundleHoldsUpNeitherItsCallersNorTheNext(t *testing.T) {
	t.Parallel()
	f, bundler := newFixture(t), NewBundler(counting)
	db := f.server.Client()
	f.check(db.Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err())
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan error)
	for sent, id := range []string{"a", "b"} {
		go func() {
			_, err := bundler.Do(ctx, f.redis.Home(), Call{Args: NewArgs("count", "set", id)})
			left <- err
		}()
		redistest.Eventually(t, "the call to be sent", func() bool { return f.server.Count("blocked_clients") > sent })
	}
	cancel()
	if first, second := <-left, <-left; !errors.Is(first, context.Canceled) || !errors.Is(second, context.Canceled) {
		t.Errorf("got %v and %v", first, second)
	}
	f.check(db.Do(t.Context(), "CLIENT", "UNPAUSE").Err())
}

// endsOnceAwaited is a context that ends as soon as someone waits for that.
type endsOnceAwaited struct {
	context.Context
	cancel func()
}

func (c endsOnceAwaited) Done() <-chan struct{} {
	c.cancel()
	return c.Context.Done()
}

func TestACallIsNotSentOnceItsCallerHasLeft(t *testing.T) {
	t.Parallel()
	f, bundler := newFixture(t), NewBundler(counting)
	l, own := &bundler.lines[0][0], &bundle{full: make(chan struct{}), answered: make(chan struct{})}
	l.filling, own.calls = own, []Call{{Args: NewArgs("count", "set", "stays")}}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := bundler.Do(endsOnceAwaited{ctx, cancel}, f.redis.Home(), Call{Args: NewArgs("count", "set", "leaves")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	bundler.dispatch(t.Context(), f.redis.Home(), l, own, nil)
	f.pending("stays")
}
