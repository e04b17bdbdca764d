// Package flowtest unit-tests workflows. It runs them by the rules of a durable
// run, in inproc's Lockstep mode, on a clock that skips back-offs and otherwise
// moves only when the test says so. Each call returns once the run has ended or
// waits, and fails the test if it is refused.
package flowtest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

// Option adjusts a Start.
type Option func(*setup)

type setup struct {
	handlers []tasks.Handler
	children []*flow.Workflow
	standIns []*standIn
	starter  string
	now      time.Time
}

// Handlers offers real actions. A stand-in takes precedence.
func Handlers(handlers ...tasks.Handler) Option {
	return func(s *setup) { s.handlers = append(s.handlers, handlers...) }
}

// Children gives the workflows that `workflow` nodes name.
func Children(workflows ...*flow.Workflow) Option {
	return func(s *setup) { s.children = append(s.children, workflows...) }
}

// Starter names the person who starts the run.
func Starter(name string) Option { return func(s *setup) { s.starter = name } }

// At sets the clock, which otherwise starts at midnight UTC on 1 January 2030.
func At(now time.Time) Option { return func(s *setup) { s.now = now } }

// Run is a run under test. Use it from the test's goroutine.
type Run struct {
	t      testing.TB
	run    *inproc.Run
	script *script
}

// Start starts a run, and takes it to its end or its first wait.
func Start(t testing.TB, workflow *flow.Workflow, input any, options ...Option) *Run {
	t.Helper()
	s := setup{now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	for _, option := range options {
		option(&s)
	}
	r := &Run{t: t, script: &script{standIns: s.standIns}}
	r.must(r.start(&s, workflow, input))
	t.Cleanup(r.run.Close)
	return r
}

func (r *Run) start(s *setup, workflow *flow.Workflow, input any) error {
	actions, err := r.script.actions(append(s.children, workflow), s.handlers)
	if err != nil {
		return err
	}
	// One call at a time keeps stand-ins free of races, and their order fixed.
	bound, err := inproc.Bind(workflow, inproc.Config{Actions: actions, Children: s.children, MaxCalls: 1})
	if err != nil {
		return err
	}
	r.run, err = inproc.Lockstep.Run(r.t.Context(), bound, input, inproc.WithStarter(s.starter), inproc.WithSimulatedClock(s.now))
	return err
}

// must also fails the test on a call that nothing was there to answer.
func (r *Run) must(err error) {
	r.t.Helper()
	if err == nil {
		err = r.script.unanswered()
	}
	if err != nil {
		r.fail("%v", err)
	}
}

func (r *Run) ctx() context.Context { return r.t.Context() }

// Handle returns the run's handle, with which to test refusals and read events.
func (r *Run) Handle() *inproc.Run { return r.run }

// State returns the run as it stands.
func (r *Run) State() flow.Run { return r.run.State() }

// Child returns the child run that a node started last.
func (r *Run) Child(node string) *Run {
	r.t.Helper()
	for _, e := range slices.Backward(r.run.Events()) {
		if e.Type == flow.NodeStarted && e.Node == node && e.ID != "" {
			child, err := r.run.Child(e.ID)
			r.must(err)
			return &Run{t: r.t, run: child, script: r.script}
		}
	}
	r.fail("node %q has started no child run", node)
	return nil
}

// Advance moves the clock on, through every timer and deadline on the way.
func (r *Run) Advance(d time.Duration) {
	r.t.Helper()
	r.must(r.run.Advance(r.ctx(), d))
}

// Signal sends a signal to the run.
func (r *Run) Signal(name string, body any) {
	r.t.Helper()
	r.must(r.run.Signal(r.ctx(), name, inproc.Signalling{Body: body}))
}

// Cancel cancels the run.
func (r *Run) Cancel() {
	r.t.Helper()
	r.must(r.run.Cancel(r.ctx(), inproc.Cancellation{}))
}

// Retry retries every open incident, after assigning an object of variables or nil.
func (r *Run) Retry(vars any) {
	r.t.Helper()
	r.must(r.run.Retry(r.ctx(), inproc.Retrying{Vars: vars}))
}

// Skip takes every blocked node for done, with this result or nil.
func (r *Run) Skip(result any) {
	r.t.Helper()
	r.must(r.run.Skip(r.ctx(), inproc.Skipping{Result: result}))
}
