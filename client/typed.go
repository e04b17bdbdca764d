package client

import (
	"context"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// TypedWorkflow is a handle on a published workflow whose input is In and whose output
// is Out. Both follow the rules of encoding/json; a number in an `any` is a json.Number.
type TypedWorkflow[In, Out any] struct {
	client *Client
	name   string
}

// Typed returns a handle on the workflow of this name, which need not be published yet.
func Typed[In, Out any](c *Client, workflow string) TypedWorkflow[In, Out] {
	return TypedWorkflow[In, Out]{c, workflow}
}

// Start is [Client.Start] for this workflow.
func (w TypedWorkflow[In, Out]) Start(ctx context.Context, input In, options ...StartOption) (Started, error) {
	return w.client.Start(ctx, w.name, input, options...)
}

// Result waits until a run has ended, and returns its output. It waits through
// approvals and incidents. A run that did not complete gives a [*RunError], and
// a run of another workflow gives flow.ErrInvalid.
func (w TypedWorkflow[In, Out]) Result(ctx context.Context, id string) (output Out, err error) {
	run, err := w.client.Result(ctx, id)
	switch {
	case err != nil:
		return output, fmt.Errorf("result of run %q: %w", id, err)
	case run.Workflow != w.name:
		return output, fmt.Errorf("%w run %q: its workflow is %q, not %q", flow.ErrInvalid, id, run.Workflow, w.name)
	case run.Status != flow.Completed:
		return output, &RunError{run}
	}
	if err := jsonx.Decode(run.Output, &output); err != nil {
		return *new(Out), fmt.Errorf("output of run %q: %w", id, err)
	}
	return output, nil
}

// Run is Start and then Result. The run goes on if ctx ends first; with [WithID],
// calling Run again waits for the same one.
func (w TypedWorkflow[In, Out]) Run(ctx context.Context, input In, options ...StartOption) (output Out, err error) {
	started, err := w.Start(ctx, input, options...)
	if err != nil {
		return output, err
	}
	return w.Result(ctx, started.ID)
}

// RunError says that a run was rejected, failed or was cancelled.
type RunError struct {
	Run flow.Run // as it ended
}

// Error gives the run's ID, its status and its message.
func (e *RunError) Error() string {
	text := fmt.Sprintf("run %q ended as %s", e.Run.ID, e.Run.Status)
	if e.Run.Message != "" {
		text += ": " + e.Run.Message
	}
	return text
}
