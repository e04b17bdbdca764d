package inproc

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// Mode says who moves a run on, and what runs may share.
type Mode string

// The modes.
const (
	// OffThread runs advance in the background, with or without a reader, and their
	// events arrive as they happen.
	OffThread Mode = "offthread"
	// Lockstep runs advance only when their events have been read. A superstep's
	// events arrive as one batch, and their order is the same on every run.
	Lockstep Mode = "lockstep"
	// Concurrent is OffThread for many runs at once: it refuses a workflow with an
	// action that only one run can own.
	Concurrent Mode = "concurrent"

	Default = OffThread
)

// version is that of every workflow here, as if it had been published once.
const version = 1

// StartOption adjusts a start.
type StartOption func(*startOptions)

type startOptions struct {
	id, starter string
	simulated   time.Time
}

// WithID names the run. Each start makes a new run, but those with the same ID
// and input make their calls under the same idempotency keys.
func WithID(id string) StartOption { return func(o *startOptions) { o.id = id } }

// WithStarter names the person who asks for the run, and who therefore cannot
// approve it.
func WithStarter(name string) StartOption { return func(o *startOptions) { o.starter = name } }

// WithSimulatedClock gives a Lockstep run a clock of its own, which starts at the
// given time, skips back-offs, and otherwise moves only by [Run.Advance].
func WithSimulatedClock(start time.Time) StartOption {
	return func(o *startOptions) { o.simulated = start.Round(time.Millisecond) }
}

// Run starts a run, and returns once it has ended or only outside input can move
// it. It waits out timers and back-offs, but not deadlines. The input is any value
// that encodes as a JSON object.
//
// If ctx ends first, the run is closed, and returned with the error.
func (m Mode) Run(ctx context.Context, w *Workflow, input any, options ...StartOption) (*Run, error) {
	f, err := m.start(ctx, w, input, options)
	if err != nil {
		return nil, err
	}
	return f.runToWait(ctx)
}

// RunStreaming starts a run and returns at once; see [Run.WatchStream]. The run
// is closed when ctx ends.
func (m Mode) RunStreaming(ctx context.Context, w *Workflow, input any, options ...StartOption) (*Run, error) {
	f, err := m.start(ctx, w, input, options)
	if err != nil {
		return nil, err
	}
	return f.stream(ctx), nil
}

func (m Mode) start(ctx context.Context, w *Workflow, input any, options []StartOption) (*family, error) {
	o := collect(options)
	if !o.simulated.IsZero() && m != Lockstep {
		return nil, fmt.Errorf("%w start: only Lockstep runs on a simulated clock", flow.ErrInvalid)
	}
	start, err := o.start(w, input)
	if err != nil {
		return nil, err
	}
	f, err := m.admit(ctx, w, start.ID)
	if err != nil {
		return nil, err
	}
	f.clock.simulated = o.simulated
	if err := f.root.step(start); err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

func collect(options []StartOption) startOptions {
	if len(options) == 0 {
		return startOptions{}
	}
	var o startOptions
	for _, option := range options {
		option(&o)
	}
	return o
}

func (o *startOptions) start(w *Workflow, input any) (in step.Start, err error) {
	in.Version, in.Starter = version, graph.PersonName(o.starter)
	if in.Input, err = wire.Value("input", input); in.Input == nil || string(in.Input) == "null" {
		in.Input = []byte("{}")
	}
	id, badID := wire.RunID(o.id)
	if in.ID, in.Nonce = id, id; o.id != "" && err == nil {
		in.Nonce = step.Nonce(w.graph.Name, id, string(jsonx.Sorted(in.Input)))
	}
	return in, cmp.Or(err, badID, wire.CheckUnreserved(id), wire.CheckActor(o.starter))
}

// admit waits for room for one more run, and gives it the objects that it needs.
func (m Mode) admit(ctx context.Context, w *Workflow, id string) (*family, error) {
	if m != OffThread && m != Lockstep && m != Concurrent {
		return nil, fmt.Errorf("%w mode %.40q: it must be %s, %s or %s", flow.ErrInvalid, m, OffThread, Lockstep, Concurrent)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f := newFamily(ctx, w, m == Lockstep)
	if !f.tryActivate() {
		select {
		case w.active <- struct{}{}:
			f.active = true
		case <-ctx.Done():
			return nil, fmt.Errorf("workflow %q is at its limit of %d active runs: %w", w.graph.Name, cap(w.active), ctx.Err())
		}
	}
	if err := f.ownObjects(m, id); err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

// runToWait drives the run on the caller's goroutine for as long as it can.
func (f *family) runToWait(ctx context.Context) (*Run, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commandsWait, f.lifetime = true, ctx
	f.conclude()
	f.drive()
	err := f.await(ctx, f.idle)
	if f.unhook(); ctx.Err() != nil && !f.over() {
		f.close()
		err = ctx.Err()
	}
	return &f.root, err
}

func (f *family) stream(ctx context.Context) *Run {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lifetime = ctx
	f.hook()
	f.conclude()
	f.driveInBackground()
	return &f.root
}
