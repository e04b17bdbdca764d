package client

import (
	"context"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/wire"
)

// StartOption adjusts a start.
type StartOption func(*engine.Start)

// WithID names the run, which makes the start safe to repeat: the same ID and
// input give the run that exists, and another input gives flow.ErrConflict.
// An ID is up to 200 bytes of text with no "~".
func WithID(id string) StartOption { return func(s *engine.Start) { s.ID = id } }

// WithStarter names the person who asks for the run, and who therefore cannot
// approve it.
func WithStarter(name string) StartOption { return func(s *engine.Start) { s.Starter = name } }

// WithWait holds the answer until the run has ended or needs someone, for at
// most d. It is cheaper than calling Wait afterwards.
func WithWait(d time.Duration) StartOption { return func(s *engine.Start) { s.Wait = d } }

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
		option(&req)
	}
	req.Workflow = workflow
	if req.Input, err = wire.Value("input", input); err != nil {
		return started, err
	}
	started.Run, started.Created, err = c.engine.Start(ctx, req)
	return started, err
}
