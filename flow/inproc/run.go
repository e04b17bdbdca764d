package inproc

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
)

// Run is the handle of a run. It is safe for concurrent use. The JSON values and
// the maps in what it returns belong to the run: do not change them.
type Run struct {
	family *family
	graph  *graph.Graph
	depth  int
	state  step.State

	history history
	seen    int // the events that NewEvents and WatchUntilWait have given

	jobs       jobTable
	calls      int // queued or under way, revoked or not
	heldBytes  int
	backlogged bool

	inbox   step.Reports
	posted  bool
	release *job // while reports, or nodes to start, wait for the open superstep's members
}

// ID returns the run's ID.
func (r *Run) ID() string { return r.state.ID }

// State returns the run as it stands, as the API would.
func (r *Run) State() flow.Run {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return r.view()
}

func (r *Run) view() flow.Run {
	run, _ := r.state.Run() // only a stored state can fail to load
	return run
}

// Child returns the handle of a run below this one, at any depth.
func (r *Run) Child(id string) (*Run, error) {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	if child := r.family.find(id); child != nil && r.isAbove(child) {
		return child, nil
	}
	return nil, fmt.Errorf("child run %q %w", id, flow.ErrNotFound)
}

func (r *Run) isAbove(other *Run) bool { return strings.HasPrefix(other.ID(), r.ID()+step.IDSeparator) }

// Request is an approval, a signal or a resubmission that a run waits for. Its
// Kind says which.
type Request struct {
	flow.Wait
	Run      string             `json:"run"` // the ID of the run, or of a child
	Approval *flow.ApprovalTask `json:"approval,omitempty"`
}

// Requests returns what the run and those below it wait for from outside.
func (r *Run) Requests() (requests []Request) {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	for _, run := range r.family.runs() {
		if run.state.Asking == 0 || run != r && !r.isAbove(run) {
			continue
		}
		approvals, _ := run.state.OpenApprovals() // in the order of the waits
		for _, wait := range run.view().WaitingOn {
			switch wait.Kind {
			case flow.WaitApproval:
				requests = append(requests, Request{wait, run.ID(), &approvals[0]})
				approvals = approvals[1:]
			case flow.WaitSignal, flow.WaitResubmit:
				requests = append(requests, Request{wait, run.ID(), nil})
			}
		}
	}
	return requests
}

// Events returns the run's history so far. Each child run has its own.
func (r *Run) Events() []flow.Event {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return r.history.since(0)
}

// NewEvents returns the events that neither it nor WatchUntilWait has given yet.
func (r *Run) NewEvents() []flow.Event {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	fresh := r.history.since(r.seen)
	r.seen += len(fresh)
	return fresh
}

// WatchStream yields the run's events from the first, and ends when the run has
// ended and its last call is recorded. It goes on through waits: answer them
// inside the loop, or from another goroutine. Any number of readers may watch.
// An error, from ctx or ErrClosed, is the last thing that it yields.
func (r *Run) WatchStream(ctx context.Context) iter.Seq2[flow.Event, error] {
	return func(yield func(flow.Event, error) bool) {
		r.watch(ctx, new(int), func() bool { return r.ended() && r.calls == 0 }, yield)
	}
}

// WatchUntilWait yields new events, as NewEvents counts them, until the run has
// ended or only outside input can move it.
func (r *Run) WatchUntilWait(ctx context.Context) iter.Seq2[flow.Event, error] {
	return func(yield func(flow.Event, error) bool) { r.watch(ctx, &r.seen, r.atRest, yield) }
}

// ended reports whether the run has ended, and each notice has had an attempt. The
// root also waits while its cancelled children compensate, since in Lockstep nobody
// else would drive them, and in any mode the process may be about to exit.
func (r *Run) ended() bool {
	f := r.family
	return r.state.Final != "" && (f.closed || f.untried == 0 && (r != &f.root || f.live == 0 || f.over()))
}

func (r *Run) atRest() bool { return r.ended() || r.family.idle() }

func (r *Run) watch(ctx context.Context, cursor *int, over func() bool, yield func(flow.Event, error) bool) {
	f := r.family
	hasNews := func() bool { return *cursor < r.visible() || over() }
	next := func() (event flow.Event, ok bool, err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if err = ctx.Err(); err == nil {
			err = f.await(ctx, hasNews)
		}
		if err != nil || *cursor == r.state.Seq {
			return event, err != nil, err
		}
		*cursor++
		return r.history.event(*cursor), true, nil
	}
	for {
		if event, ok, err := next(); !ok || !yield(event, err) || err != nil {
			return
		}
	}
}

// Wait returns once the run has ended or only outside input can move it. In
// Lockstep, it drives the run until then.
func (r *Run) Wait(ctx context.Context) error {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return r.family.await(ctx, r.atRest)
}

// Now is the time on the run's clock. See [WithSimulatedClock].
func (r *Run) Now() time.Time {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return r.family.clock.now()
}

// Advance moves a simulated clock on, and waits for all that follows from the
// timers and deadlines on the way. See [WithSimulatedClock].
func (r *Run) Advance(ctx context.Context, d time.Duration) error {
	f, c := r.family, &r.family.clock
	f.mu.Lock()
	defer f.mu.Unlock()
	if c.simulated.IsZero() || d < 0 {
		return fmt.Errorf("%w advance by %v: only a simulated clock advances, and only forward", flow.ErrInvalid, d)
	}
	c.horizon = c.simulated.Add(d)
	// An ended run is idle, and may still have notices to retry.
	if err := f.await(ctx, func() bool { return f.idle() && (f.closed || f.live == 0 && !c.hasDue()) }); err != nil {
		return err
	}
	c.simulated = latest(c.simulated, c.horizon)
	c.logical = latest(c.logical, c.simulated)
	return nil
}

// Close stops the run and all that are above and below it, without ending them:
// they can still be read and saved. Calls under way are interrupted, and recorded
// as of unknown outcome. A run that has ended needs Close only to stop the retries
// of its notifications, or a cancelled child whose compensation is blocked.
func (r *Run) Close() {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	r.family.close()
}
