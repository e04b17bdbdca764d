package inproc

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
)

// ErrClosed is the error of a run that was closed before it ended.
var ErrClosed = errors.New("the run is closed")

// family drives a run and all the runs below it. It has no goroutine of its own:
// whoever gives it something to do (a caller, a finished call, the alarm) does
// that, or starts a goroutine that ends with the work.
//
// mu guards every field of a family, its runs and its jobs. Unexported methods
// are called with it held, unless they say otherwise.
type family struct {
	mu       sync.Mutex
	workflow *Workflow
	executor *exec.Executor
	values   context.Context // the start's, for calls; it never ends
	objects  map[string]*object
	proxies  map[string]flow.Proxy // by Person

	lockstep     bool
	commandsWait bool // until the next wait, as Mode.Run does

	root     Run
	children []*Run // oldest first
	byID     map[string]*Run
	finished int // so many of the first children are known to have ended

	ready       []*job
	spare       *job   // one that took no time, and that nothing refers to any more
	round       []*job // in Lockstep, the jobs whose reports are applied together
	posted      []*Run // those with reports to apply now
	clock       clock
	live        int // jobs that will move a run with no outside input
	outstanding int // calls that are queued or under way, revoked or not
	notices     int // jobs that send one
	untried     int // notices whose first attempt is not yet reported on

	active   bool // it holds a token of workflow.active
	closed   bool
	lifetime context.Context // when it ends, the family closes
	stopHook func() bool
	changed  chan struct{} // made by whoever waits, and closed at the next change
	abandon  chan struct{} // closed with the family, if a call was revoked
}

func newFamily(ctx context.Context, w *Workflow, lockstep bool) *family {
	f := &family{workflow: w, executor: w.executor, values: context.WithoutCancel(ctx), lockstep: lockstep}
	if lockstep {
		f.executor = w.lockstepExecutor
	}
	f.root.family, f.root.graph = f, w.graph
	return f
}

func (f *family) find(id string) *Run {
	if id == f.root.state.ID {
		return &f.root
	}
	return f.byID[id]
}

func (f *family) adopt(child *Run) {
	if f.byID == nil {
		f.byID = map[string]*Run{}
	}
	f.byID[child.state.ID] = child
	f.children = append(f.children, child)
}

func (f *family) runs() []*Run { return append([]*Run{&f.root}, f.children...) }

// over reports whether every run has ended. A cancelled child may still be
// compensating when the root has.
func (f *family) over() bool {
	if f.root.state.Final == "" {
		return false
	}
	for f.finished < len(f.children) && f.children[f.finished].state.Final != "" {
		f.finished++
	}
	return f.finished == len(f.children)
}

// drive does the ready jobs, and those that follow from them.
func (f *family) drive() {
	for !f.lockstep && f.hasReady() {
		f.dispatch(true)
	}
}

func (f *family) hasReady() bool { return len(f.ready) > 0 && !f.closed }

func (f *family) driveInBackground() {
	if !f.lockstep && f.hasReady() {
		go func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.drive()
		}()
	}
}

// dispatch begins the jobs that are ready now. It lets go of the lock for a moment
// at least, so that no loop in a workflow shuts out commands and readers.
//
// With mayBlock, a call beside which nothing else can happen is made right here.
func (f *family) dispatch(mayBlock bool) {
	n := len(f.ready)
	alone := mayBlock && n == 1 && f.live == 1 && len(f.clock.timers) == 0
	var lone *job
	for i := range n {
		switch j := f.ready[i]; {
		case j.phase != ready:
		case j.begin(alone && j.live):
			lone = j
		case j.phase == over && j.kind == taskJob && !f.lockstep:
			f.spare = j
		}
	}
	f.ready = slices.Delete(f.ready, 0, n)
	f.conclude()
	if lone != nil {
		lone.call()
		return
	}
	f.mu.Unlock()
	f.mu.Lock() //nolint:staticcheck // the empty section is the point
	if f.lifetime != nil && f.lifetime.Err() != nil {
		f.close()
	}
}

// conclude follows every change: it applies the reports that need not wait, and
// tells those who wait.
func (f *family) conclude() {
	if len(f.round) > 0 && f.outstanding == 0 {
		f.endRound()
	}
	f.applyPosted()
	f.setAlarm()
	switch {
	case f.outstanding == 0 && (f.closed || f.untried == 0 && f.over()):
		f.release()
	case f.live == 0:
		f.deactivate()
	default:
		f.tryActivate()
	}
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// applyPosted takes the deepest runs first, so that a child's end joins the
// reports of its parent's superstep.
func (f *family) applyPosted() {
	for len(f.posted) > 0 {
		if len(f.posted) > 1 {
			slices.SortStableFunc(f.posted, func(a, b *Run) int { return cmp.Compare(b.depth, a.depth) })
		}
		n := 0
		for depth := f.posted[0].depth; n < len(f.posted) && f.posted[n].depth == depth; n++ {
			f.posted[n].applyInbox()
		}
		f.posted = slices.Delete(f.posted, 0, n)
	}
}

// idle reports whether only outside input or a deadline could move a run.
func (f *family) idle() bool {
	return f.root.ended() || f.untried == 0 && f.live == 0 && !f.closed && !f.clock.hasDue()
}

// await returns once done holds. In Lockstep, it drives the family until then.
func (f *family) await(ctx context.Context, done func() bool) error {
	for !done() {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case f.closed && f.outstanding == 0:
			return ErrClosed
		case f.lockstep && len(f.round) == 0 && (f.hasReady() || f.fireNext()):
			f.dispatch(false)
		default:
			f.hook()
			f.sleep(ctx.Done())
		}
	}
	return nil
}

// sleep lets go of the lock until the family changes, or stop is closed.
func (f *family) sleep(stop <-chan struct{}) {
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	changed := f.changed
	f.mu.Unlock()
	defer f.mu.Lock()
	select {
	case <-changed:
	case <-stop:
	}
}

// hook closes the family when its lifetime ends. A run that never blocks is
// spared the cost.
func (f *family) hook() {
	if f.stopHook == nil && f.lifetime != nil && f.lifetime.Done() != nil {
		f.stopHook = context.AfterFunc(f.lifetime, f.root.Close)
	}
}

func (f *family) unhook() {
	if f.stopHook != nil {
		f.stopHook()
	}
	f.lifetime, f.stopHook = nil, nil
}

// close starts nothing more, and returns once the calls under way are reported.
func (f *family) close() {
	if !f.closed {
		f.closed = true
		if f.abandon != nil {
			close(f.abandon)
		}
		for _, r := range f.runs() {
			r.interruptCalls()
		}
		f.conclude()
	}
	for f.outstanding > 0 {
		f.sleep(nil)
	}
}

func (f *family) tryActivate() bool {
	if !f.active {
		select {
		case f.workflow.active <- struct{}{}:
			f.active = true
		default:
		}
	}
	return f.active
}

func (f *family) deactivate() {
	if f.active {
		f.active = false
		<-f.workflow.active
	}
}

// release gives back all that the family holds.
func (f *family) release() {
	f.disownObjects()
	f.deactivate()
	if f.closed || f.notices == 0 {
		f.unhook()
	}
}
