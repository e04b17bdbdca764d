package cli

import (
	"context"
	"encoding/json"

	"github.com/stride/stride/flow"
)

// operation is the body of a call that acts on a run.
type operation struct {
	Comment  string          `json:"comment,omitempty"`
	Incident string          `json:"incident,omitempty"`
	Version  string          `json:"version,omitempty"`
	Vars     json.RawMessage `json:"vars,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
}

func (o operation) send(ctx context.Context, t *terminal, api *remote, id, verb string) error {
	run, err := post[flow.Run](ctx, api, route(nil, "runs", id, verb), o)
	if err != nil {
		return err
	}
	t.emit(run.raw)
	return t.showRemote(ctx, api, &run.value)
}

type cancelCommand struct {
	target  `embed:""`
	Comment string `placeholder:"TEXT" help:"Why, for the audit trail."`
}

func (c *cancelCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return c.send(ctx, t, api, flow.BatchCancel, operation{Comment: c.Comment})
}

type withdrawCommand struct {
	ID      string `arg:"" name:"run" help:"The run's ID."`
	Comment string `placeholder:"TEXT" help:"Why, for the audit trail."`
}

func (c *withdrawCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return operation{Comment: c.Comment}.send(ctx, t, api, c.ID, "withdraw")
}

type resubmitCommand struct {
	ID      string `arg:"" name:"run" help:"The run's ID."`
	Input   string `placeholder:"JSON" help:"What changes in its input: a JSON object, @FILE or -."`
	Comment string `placeholder:"TEXT" help:"What has changed, for the audit trail."`
}

func (c *resubmitCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	input, err := t.readJSON("--input", c.Input)
	if err != nil {
		return err
	}
	return operation{Comment: c.Comment, Input: input}.send(ctx, t, api, c.ID, "resubmit")
}

// blockedRun names what retry and skip act on.
type blockedRun struct {
	target   `embed:""`
	Incident string `placeholder:"ID" help:"Only this incident, of those that are open."`
}

type retryCommand struct {
	blockedRun `embed:""`
	Vars       string `placeholder:"JSON" help:"Variables to assign first: a JSON object, @FILE or -."`
	Version    string `placeholder:"N|current" help:"Go on with this version of the workflow, if it is compatible."`
}

func (c *retryCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	vars, err := t.readJSON("--vars", c.Vars)
	if err != nil {
		return err
	}
	return c.send(ctx, t, api, flow.BatchRetry, operation{Incident: c.Incident, Vars: vars, Version: c.Version})
}

type skipCommand struct {
	blockedRun `embed:""`
	Result     string `placeholder:"JSON" help:"The node's result: JSON, @FILE or -. With none, the variables that it sets become null."`
}

func (c *skipCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	result, err := t.readJSON("--result", c.Result)
	if err != nil {
		return err
	}
	return c.send(ctx, t, api, flow.BatchSkip, operation{Incident: c.Incident, Result: result})
}
