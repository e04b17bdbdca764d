package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/stride/stride/flow"
)

type startCommand struct {
	Workflow string  `arg:"" help:"The name of a published workflow."`
	Input    *string `placeholder:"JSON" help:"The run's input: a JSON object, @FILE, or - for standard input."`
	ID       string  `placeholder:"ID" help:"Name the run, which makes this command safe to repeat."`
	Wait     bool    `help:"Wait until the run has ended or needs someone. Fails unless it completed or awaits a decision."`
}

type startRequest struct {
	Workflow string          `json:"workflow"`
	Input    json.RawMessage `json:"input,omitempty"`
	ID       string          `json:"id,omitempty"`
}

func (c *startCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	input, err := t.readJSON("--input", c.Input)
	if err != nil {
		return err
	}
	run, err := post[flow.Run](ctx, api, route(nil, "runs"), startRequest{c.Workflow, input, c.ID})
	if err != nil {
		return withFix(err, "`stride workflows` lists them, and `stride publish FILE` adds one", http.StatusNotFound)
	}
	if run.created {
		t.say("Started run %s.", run.value.ID)
	} else {
		t.say("Run %s was started before.", run.value.ID)
	}
	if !c.Wait {
		t.emit(run.raw)
		return nil
	}
	for id := run.value.ID; !atRest(&run.value); {
		if run, err = get[flow.Run](ctx, api, route(url.Values{"wait": {hold}}, "runs", id)); err != nil {
			return fmt.Errorf("run %s was started, but waiting for it failed: %w", safe(id), err)
		}
	}
	t.emit(run.raw)
	t.say("")
	t.showRun(&run.value)
	if status := run.value.Status; status == flow.Blocked || status.Final() && status != flow.Completed {
		return fmt.Errorf("the run is %s", status)
	}
	return nil
}

// atRest reports whether a run has ended or needs someone.
func atRest(run *flow.Run) bool {
	return run.Status.Final() || run.Status == flow.Blocked ||
		slices.ContainsFunc(run.WaitingOn, func(w flow.Wait) bool { return w.Kind == flow.WaitApproval })
}
