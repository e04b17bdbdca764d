package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
)

// Settled says how far a run is from going on by itself.
type Settled int

// Each level includes those after it.
const (
	Unsettled Settled = iota
	NeedsSomeone
	Ended
)

// SettledOf is the level that a run has reached.
func SettledOf(h *step.Head) Settled {
	switch {
	case h.Final != "":
		return Ended
	case h.NeedsSomeone():
		return NeedsSomeone
	default:
		return Unsettled
	}
}

// recheckEvery bounds the delay that a lost message can cause.
const recheckEvery = 5 * time.Second

// watchers shares one subscription among all that wait in this process. A run
// lists the channels to tell, so that a process hears only of its own runs and
// a wait costs no SUBSCRIBE.
type watchers struct {
	mu           sync.Mutex
	subscription *redis.PubSub
	byRun        map[string][]*Watch
}

// Watch is one wait for a run.
type Watch struct {
	store *Store
	run   string
	woken chan struct{}
}

func (s *Store) channel() string { return "stride:tell:" + s.process }

// Watch starts to listen for a run, which need not exist yet. Close it.
func (s *Store) Watch(ctx context.Context, run string) (*Watch, error) {
	all := &s.watch
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.subscription == nil {
		subscription := s.Pool.Subscribe(ctx, s.channel())
		if _, err := subscription.ReceiveTimeout(ctx, recheckEvery); err != nil {
			return nil, errors.Join(err, subscription.Close())
		}
		all.subscription, all.byRun = subscription, map[string][]*Watch{}
		go all.deliver(subscription.ChannelWithSubscriptions(redis.WithChannelSize(4096)))
	}
	w := &Watch{s, run, make(chan struct{}, 1)}
	all.byRun[run] = append(all.byRun[run], w)
	return w, nil
}

func (all *watchers) deliver(messages <-chan any) {
	for message := range messages {
		all.mu.Lock()
		if told, ok := message.(*redis.Message); ok {
			wake(all.byRun[told.Payload])
		} else { // subscribed again after a broken connection, so anything may have been missed
			for _, watches := range all.byRun {
				wake(watches)
			}
		}
		all.mu.Unlock()
	}
}

func wake(watches []*Watch) {
	for _, w := range watches {
		select {
		case w.woken <- struct{}{}:
		default:
		}
	}
}

func (all *watchers) close() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.subscription == nil {
		return nil
	}
	return all.subscription.Close()
}

// Close ends the watch.
func (w *Watch) Close() {
	all := &w.store.watch
	all.mu.Lock()
	defer all.mu.Unlock()
	if rest := slices.DeleteFunc(all.byRun[w.run], func(other *Watch) bool { return other == w }); len(rest) > 0 {
		all.byRun[w.run] = rest
	} else {
		delete(all.byRun, w.run)
	}
}

// Pause returns when the run may have changed, or with ctx's error.
func (w *Watch) Pause(ctx context.Context) error {
	select {
	case <-w.woken:
	case <-time.After(recheckEvery):
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// Until returns the run's whole state once it is as settled as wanted. It
// outlasts a restart of Redis.
func (w *Watch) Until(ctx context.Context, want Settled) (state *step.State, err error) {
	for {
		err = queue.Persist(ctx, func() (err error) {
			state, err = w.store.read(ctx, w.run, want)
			return err
		})
		if err != nil || state != nil && SettledOf(&state.Head) >= want {
			return state, err
		}
		if state == nil {
			if err := w.Pause(ctx); err != nil {
				return nil, err
			}
		}
	}
}
