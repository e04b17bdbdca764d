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

// Watches shares one subscription among all that wait in this process. A run
// lists the channels to tell, so that a process hears only of its own runs and
// a wait costs no SUBSCRIBE.
type Watches struct {
	conn *Conn
	runs *Runs

	mu           sync.Mutex
	subscription *redis.PubSub
	byRun        map[string][]*Watch
	calls        sync.Map // a task's ID in Asynq -> what to call if it is revoked
}

// Watch is one wait for a run.
type Watch struct {
	store *Watches
	run   string
	woken chan string // the run's head if that holds all of it, or nothing
}

// headSeparator follows the run's ID in a message. IDs hold no control character.
const headSeparator = "\n"

func (s *Conn) channel() string { return tellPrefix + s.process }

// Listen subscribes to this process's channel, unless it has. A full Redis 8 refuses
// that, and needs this process to drain it, so then it subscribes when it can.
func (s *Watches) Listen(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRun != nil {
		return nil
	}
	if err := s.subscribe(ctx); redis.IsOOMError(err) {
		go s.subscribeLater()
	} else if err != nil {
		return err
	}
	s.byRun = map[string][]*Watch{}
	return nil
}

func (s *Watches) subscribe(ctx context.Context) error {
	subscription := s.conn.Pool.Subscribe(ctx, s.conn.channel())
	if _, err := subscription.ReceiveTimeout(ctx, recheckEvery); err != nil {
		return errors.Join(err, subscription.Close())
	}
	s.subscription = subscription
	go s.deliver(subscription.ChannelWithSubscriptions(redis.WithChannelSize(4096)))
	return nil
}

func (s *Watches) subscribeLater() {
	_ = redisx.Retry(s.conn.open, func() error { // until it has, each wait reads its run now and then
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.subscribe(s.conn.open)
	})
}

// OnRevoke has stop called if a claimed task is revoked, until forget is called.
// The process must Listen. A message can be lost, and then the call just runs on.
func (s *Watches) OnRevoke(c *Claim, stop func()) (forget func()) {
	id := asynqID(c.Run, taskField(c.TaskID))
	s.calls.Store(id, stop)
	return func() { s.calls.Delete(id) }
}

// Watch starts to listen for a run, which need not exist yet. Close it.
func (s *Watches) Watch(ctx context.Context, run string) (*Watch, error) {
	if err := s.Listen(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Watch{s, run, make(chan string, 1)}
	s.byRun[run] = append(s.byRun[run], w)
	return w, nil
}

func (s *Watches) deliver(messages <-chan any) {
	for message := range messages {
		s.mu.Lock()
		if told, ok := message.(*redis.Message); ok {
			run, head, _ := strings.Cut(told.Payload, headSeparator)
			if head != "revoked" {
				wake(s.byRun[run], head)
			} else if stop, ok := s.calls.Load(run); ok {
				stop.(func())()
			}
		} else { // subscribed again after a broken connection, so anything may have been missed
			for _, watches := range s.byRun {
				wake(watches, "")
			}
		}
		s.mu.Unlock()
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

func (s *Watches) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscription == nil {
		return nil
	}
	return s.subscription.Close()
}

// Close ends the watch.
func (w *Watch) Close() {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if rest := slices.DeleteFunc(s.byRun[w.run], func(other *Watch) bool { return other == w }); len(rest) > 0 {
		s.byRun[w.run] = rest
	} else {
		delete(s.byRun, w.run)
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
			if state, seq, err = w.store.runs.read(ctx, w.run, want); state != nil {
				run, err = w.store.runs.View(ctx, state)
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
			events, ended, err = w.store.runs.events(ctx, w.run, after, limit, w.store.conn.channel())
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
