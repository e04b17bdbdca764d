package client

import (
	"context"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// StartOption adjusts a start.
type StartOption func(*startOptions)

type startOptions engine.Start

// WithID names the run, which makes the start safe to repeat: the same ID and
// input give the run that exists, and another input gives flow.ErrConflict.
// An ID is up to 200 bytes of text with no "~". The form of a schedule's runs,
// as in payroll@2027-01-28T05:00:00Z, is reserved.
func WithID(id string) StartOption { return func(s *startOptions) { s.ID = id } }

// WithStarter names the person who asks for the run, and who therefore cannot
// approve it.
func WithStarter(name string) StartOption {
	return func(s *startOptions) { s.Starter = graph.PersonName(name) }
}

// WithWait holds the answer until the run has ended or needs someone, for at
// most d. It is cheaper than calling Wait afterwards.
func WithWait(d time.Duration) StartOption { return func(s *startOptions) { s.Wait = d } }

// WithPause starts the run paused, so that it can be stepped from its first node.
func WithPause() StartOption { return func(s *startOptions) { s.Paused = true } }

// Started is the answer to a start.
type Started struct {
	flow.Run
	Created bool `json:"-"` // false if the run existed
}

// Start starts a run of a workflow's current version. The input is any value
// that encodes as a JSON object. When Start returns, the run is in Redis.
func (c *Client) Start(ctx context.Context, workflow string, input any, options ...StartOption) (started Started, err error) {
	var req engine.Start
	for _, option := range options {
		option((*startOptions)(&req))
	}
	req.Workflow = workflow
	if req.Input, err = wire.Value("input", input); err != nil {
		return started, err
	}
	started.Run, started.Created, err = c.engine.Start(ctx, req)
	return started, err
}

// Forking says where to fork a run.
type Forking struct {
	// Superstep is the last one that the fork keeps. With 0 it keeps only the input.
	Superstep int
	ID        string // of the new run, which makes the fork safe to repeat
	Vars      any    // an object of variables to assign first
	Paused    bool
	Actor     string
}

// Fork starts a new run as another stood when a superstep completed. All that
// came after is done again: approvals are asked anew, and calls are made under
// new idempotency keys.
func (c *Client) Fork(ctx context.Context, id string, how Forking) (started Started, err error) {
	in := step.Fork{ID: how.ID, Superstep: how.Superstep, Paused: how.Paused, Actor: how.Actor}
	if in.Vars, err = wire.Vars(how.Vars); err == nil {
		started.Run, started.Created, err = c.engine.Fork(ctx, id, in)
	}
	return started, err
}
