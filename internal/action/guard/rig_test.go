package guard_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const openFor = 100 * time.Millisecond

var errDown = errors.New("down")

type order struct {
	N int `json:"n"`
}

// rig is a fleet whose workflow "pay" calls the action "charge".
type rig struct {
	*stridetest.Fleet
	t      testing.TB
	answer atomic.Pointer[func(context.Context, order) error]

	mu             sync.Mutex
	calls          []call
	active, widest int
	started        int
}

type call struct {
	n  int
	at time.Time
}

// newRig takes more fields for the node.
func newRig(t testing.TB, fields string) *rig {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	r := &rig{Fleet: stridetest.New(t), t: t}
	r.answerWith(nil)
	r.AddScheduler()
	r.Define(`{name: pay, input: {n: number}, start: pay, nodes: {pay: {type: action, action: charge, with: {n: "${n}"}, ` + fields + `}}}`)
	return r
}

func (r *rig) answerBy(answer func(context.Context, order) error) { r.answer.Store(&answer) }

func (r *rig) answerWith(err error) { r.answerBy(func(context.Context, order) error { return err }) }

// hold keeps each call under way until the channel gives it leave.
func (r *rig) hold() chan<- struct{} {
	leave := make(chan struct{})
	r.answerBy(func(context.Context, order) error {
		select {
		case <-leave:
		case <-r.t.Context().Done():
		}
		return nil
	})
	return leave
}

func (r *rig) charge(ctx context.Context, o order) (struct{}, error) {
	r.mu.Lock()
	r.calls, r.active = append(r.calls, call{o.N, time.Now()}), r.active+1
	r.widest = max(r.widest, r.active)
	r.mu.Unlock()
	err := (*r.answer.Load())(ctx, o)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active--
	return struct{}{}, err
}

func (r *rig) addWorker(cfg worker.Config) (stop func()) {
	ready := make(chan struct{})
	cfg.Ready = func() { close(ready) }
	cfg.Actions = []tasks.Handler{tasks.Define[order, struct{}]("charge").Handle(r.charge)}
	if cfg.Breaker.OpenFor == 0 {
		cfg.Breaker = breaker.Settings{Failures: 3, OpenFor: openFor}
	}
	stop = r.AddWorker(cfg)
	<-ready
	return stop
}

func limited(limit tasks.Limit) worker.Config {
	return worker.Config{Limits: map[string]tasks.Limit{"charge": limit}}
}

// pay starts runs, numbered in order.
func (r *rig) pay(count int) (runs []string) {
	for range count {
		r.started++
		runs = append(runs, r.Begin("pay", order{r.started}))
	}
	return runs
}

func (r *rig) made() []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func (r *rig) mostAtOnce() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.widest
}

func (r *rig) awaitCalls(count int) {
	r.t.Helper()
	redistest.Eventually(r.t, fmt.Sprint(count, " calls"), func() bool { return len(r.made()) >= count })
}

func (r *rig) awaitBreaker(name string, state flow.BreakerState, parked int) {
	r.t.Helper()
	redistest.Eventually(r.t, fmt.Sprintf("%s to be %s with %d parked", name, state, parked), func() bool {
		page, _ := r.Breakers(r.t.Context(), client.Paging{})
		return slices.ContainsFunc(page.Items, func(b flow.Breaker) bool { return b.Name == name && b.State == state && b.Parked == parked })
	})
}

func (r *rig) set(mode flow.BreakerMode) flow.Breaker {
	r.t.Helper()
	return stridetest.Must(r.SetBreaker(r.t.Context(), "charge", mode))(r.t)
}

func (r *rig) awaitReason(run, reason string) {
	r.t.Helper()
	r.Until(run, "the run to say: "+reason, func(run flow.Run) bool {
		return len(run.WaitingOn) == 1 && strings.Contains(run.WaitingOn[0].Reason, reason)
	})
}

func (r *rig) requireAll(runs []string, status flow.Status) {
	r.t.Helper()
	for _, run := range runs {
		r.Require(run, status)
	}
}
