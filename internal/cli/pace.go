package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/stride/stride/flow"
)

type pauseCommand struct {
	target `embed:""`
}

func (c *pauseCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return c.send(ctx, t, api, flow.BatchPause, operation{})
}

type resumeCommand pauseCommand

func (c *resumeCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return c.send(ctx, t, api, flow.BatchResume, operation{})
}

type stepCommand struct {
	ID string `arg:"" name:"run" help:"The run's ID."`
}

func (c *stepCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	before, err := get[flow.Run](ctx, api, route(nil, "runs", c.ID))
	if err != nil {
		return err
	}
	run, err := post[flow.Run](ctx, api, route(url.Values{"wait": {hold}}, "runs", c.ID, "step"), operation{})
	if err != nil {
		if !before.value.Status.Final() {
			err = withFix(err, "Pause it first: stride pause "+shellWord(safe(c.ID)), http.StatusConflict)
		}
		return err
	}
	if t.json {
		t.emit(run.raw)
		return nil
	}
	events, err := eventsAfter[flow.Event](ctx, api, c.ID, before.value.Seq)
	if err != nil {
		return err
	}
	printed := feed{terminal: t}
	for _, e := range events {
		printed.print(&e)
	}
	printed.close()
	if run.value.Superstep == before.value.Superstep && !run.value.Status.Final() {
		t.say("No node is ready. The step will be taken when one is.")
	}
	t.say("")
	return t.showRemote(ctx, api, &run.value)
}

type forkCommand struct {
	Source    string `arg:"" name:"run" help:"The run to fork, which stays as it is."`
	Superstep int    `required:"" placeholder:"N" help:"The last superstep to keep; 0 keeps only the input. Later calls are made again."`
	ID        string `placeholder:"ID" help:"Name the new run, which makes this command safe to repeat."`
	Vars      string `placeholder:"JSON" help:"Variables to assign first: a JSON object, @FILE or -."`
	Paused    bool   `help:"Start it paused."`
}

type forkRequest struct {
	Superstep int             `json:"superstep"`
	ID        string          `json:"id,omitempty"`
	Vars      json.RawMessage `json:"vars,omitempty"`
	Paused    bool            `json:"paused,omitempty"`
}

func (c *forkCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	vars, err := t.readJSON("--vars", c.Vars)
	if err != nil {
		return err
	}
	run, err := post[flow.Run](ctx, api, route(nil, "runs", c.Source, "fork"), forkRequest{c.Superstep, c.ID, vars, c.Paused})
	if err == nil {
		t.sayStarted(run)
		t.emit(run.raw)
	}
	return err
}
