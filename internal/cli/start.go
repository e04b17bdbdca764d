package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"

	"github.com/stride/stride/flow"
)

type startCommand struct {
	Workflow string `arg:"" help:"The name of a published workflow."`
	Input    string `placeholder:"JSON" help:"The run's input: a JSON object, @FILE, or - for standard input."`
	ID       string `placeholder:"ID" help:"Name the run, which makes this command safe to repeat."`
	Wait     bool   `help:"Wait until the run has ended or needs someone. Fails unless it completed or awaits a decision or a signal."`
	Paused   bool   `help:"Start it paused, to step it from its first node."`
}

type startRequest struct {
	Workflow string          `json:"workflow"`
	Input    json.RawMessage `json:"input,omitempty"`
	ID       string          `json:"id,omitempty"`
	Paused   bool            `json:"paused,omitempty"`
}

func (c *startCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	input, err := t.readJSON("--input", c.Input)
	if err != nil {
		return err
	}
	run, err := post[flow.Run](ctx, api, route(nil, "runs"), startRequest{c.Workflow, input, c.ID, c.Paused})
	if err != nil {
		return withFix(err, "`stride workflows` lists them, and `stride publish FILE` adds one", http.StatusNotFound)
	}
	if t.sayStarted(run); !c.Wait {
		t.emit(run.raw)
		return nil
	}
	id := run.value.ID
	raw, family, err := awaitRest(ctx, api, id)
	if err != nil {
		return fmt.Errorf("run %s was started, but waiting for it failed: %w", safe(id), err)
	}
	t.emit(raw)
	t.say("")
	t.showDurable(family)
	return failUnlessAllSound(family)
}

func (t *terminal) sayStarted(run answer[flow.Run]) {
	if run.created {
		t.say("Started run %s.", run.value.ID)
	} else {
		t.say("Run %s was started before.", run.value.ID)
	}
}

// awaitRest returns a run once it has ended, or it or a child needs someone.
func awaitRest(ctx context.Context, api *remote, id string) (raw []byte, family []*flow.Run, err error) {
	for {
		run, err := get[flow.Run](ctx, api, route(url.Values{"wait": {hold}}, "runs", id))
		if err == nil {
			family, err = api.runs(ctx).family(&run.value, math.MaxInt)
		}
		if err != nil || run.value.Status.Final() || slices.ContainsFunc(family, needsSomeone) {
			return run.raw, family, err
		}
	}
}
