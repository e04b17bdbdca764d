package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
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
	calls        sync.Map // a task's ID in Asynq -> what to call if it is revoked
}

// Watch is one wait for a run.
type Watch struct {
	store *Store
	run   string
	woken chan string // the run's head if that holds all of it, or nothing
}

// headSeparator follows the run's ID in a message. IDs hold no control character.
const headSeparator = "\n"

func (s *Store) channel() string { return tellPrefix + s.process }

// Listen subscribes to this process's channel, unless it has. A full Redis 8 refuses
// that, and needs this process to drain it, so then it subscribes when it can.
func (s *Store) Listen(ctx context.Context) error {
	all := &s.watch
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRun != nil {
		return nil
	}
	if err := s.subscribe(ctx); redis.IsOOMError(err) {
		go s.subscribeLater()
	} else if err != nil {
		return err
	}
	all.byRun = map[string][]*Watch{}
	return nil
}

func (s *Store) subscribe(ctx context.Context) error {
	subscription := s.Pool.Subscribe(ctx, s.channel())
	if _, err := subscription.ReceiveTimeout(ctx, recheckEvery); err != nil {
		return errors.Join(err, subscription.Close())
	}
	s.watch.subscription = subscription
	go s.watch.deliver(subscription.ChannelWithSubscriptions(redis.WithChannelSize(4096)))
	return nil
}

func (s *Store) subscribeLater() {
	_ = redisx.Retry(s.open, func() error { // until it has, each wait reads its run now and then
		s.watch.mu.Lock()
		defer s.watch.mu.Unlock()
		return s.subscribe(s.open)
	})
}

// OnRevoke has stop called if a claimed task is revoked, until forget is called.
// The process must Listen. A message can be lost, and then the call just runs on.
func (s *Store) OnRevoke(c *Claim, stop func()) (forget func()) {
	id := asynqID(c.Run, taskField(c.TaskID))
	s.watch.calls.Store(id, stop)
	return func() { s.watch.calls.Delete(id) }
}

// Watch starts to listen for a run, which need not exist yet. Close it.
func (s *Store) Watch(ctx context.Context, run string) (*Watch, error) {
	if err := s.Listen(ctx); err != nil {
		return nil, err
	}
	all := &s.watch
	all.mu.Lock()
	defer all.mu.Unlock()
	w := &Watch{s, run, make(chan string, 1)}
	all.byRun[run] = append(all.byRun[run], w)
	return w, nil
}

func (all *watchers) deliver(messages <-chan any) {
	for message := range messages {
		all.mu.Lock()
		if told, ok := message.(*redis.Message); ok {
			run, head, _ := strings.Cut(told.Payload, headSeparator)
			if head != "revoked" {
				wake(all.byRun[run], head)
			} else if stop, ok := all.calls.Load(run); ok {
				stop.(func())()
			}
		} else { // subscribed again after a broken connection, so anything may have been missed
			for _, watches := range all.byRun {
				wake(watches, "")
			}
		}
		all.mu.Unlock()
	}
}

// wake replaces any message that a watch has not taken yet.
func wake(watches []*Watch, head string) {
	for _, w := range watches {
		select {
		case <-w.woken:
		default:
		}
		w.woken <- head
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

// pause returns when the run may have changed, or with ctx's error.
func (w *Watch) pause(ctx context.Context) (head string, err error) {
	select {
	case head = <-w.woken:
	case <-time.After(recheckEvery):
	case <-ctx.Done():
		err = ctx.Err()
	}
	return head, err
}

// Until returns the run once it, or a run below it, is as settled as wanted. It
// outlasts a restart of Redis. If the commit that started the run has enlisted
// this process already, seq is the run's as of then, and otherwise 0.
func (w *Watch) Until(ctx context.Context, want Settled, seq int) (run flow.Run, err error) {
	for {
		if seq > 0 {
			head, err := w.pause(ctx)
			if err != nil {
				return run, err
			}
			// A message may be older than what was last read.
			if head != "" {
				if told, err := step.Open(head, nil, nil); err == nil && told.Seq > seq && told.Children == 0 && SettledOf(&told.Head) >= want {
					return told.Run()
				}
			}
		}
		var state *step.State
		err = redisx.Retry(ctx, func() (err error) {
			if state, seq, err = w.store.read(ctx, w.run, want); state != nil {
				run, err = w.store.View(ctx, state)
			}
			return err
		})
		if err != nil || state != nil {
			return run, err
		}
	}
}

// Events returns up to limit of the events that follow a seq, and waits if there
// are none yet. It returns none once the run has ended and has no more.
func (w *Watch) Events(ctx context.Context, after, limit int) (events []flow.Event, err error) {
	for {
		var ended bool
		err = redisx.Retry(ctx, func() (err error) {
			events, ended, err = w.store.events(ctx, w.run, after, limit, w.store.channel())
			return err
		})
		if err != nil || ended || len(events) > 0 {
			return events, err
		}
		if _, err := w.pause(ctx); err != nil {
			return nil, err
		}
	}
}
