package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
)

const stepPoll = 100 * time.Millisecond

func (a *API) addPacing() {
	bodiless := func(verb, summary string) huma.Operation {
		return huma.Operation{Method: http.MethodPost, Path: "/v1/runs/{id}/" + verb, OperationID: verb + "-run", Summary: summary}
	}
	route(a, bodiless("pause", "Keep a run from starting more nodes"), (*call).pauseRun)
	route(a, bodiless("resume", "End a pause"), (*call).resumeRun)
	route(a, bodiless("step", "Let a paused run take one superstep"), (*call).stepRun)
	fork := post[forking](a, "/v1/runs/{id}/fork", "fork-run", "Start a new run from a past superstep")
	route(a, a.startsRun(fork), (*call).forkRun)
}

func (c *call) pauseRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	return ok(c.pace(ctx, in.ID, c.client.Pause))
}

func (c *call) resumeRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	return ok(c.pace(ctx, in.ID, c.client.Resume))
}

func (c *call) pace(ctx context.Context, id string, send func(ctx context.Context, id, actor string) (flow.Run, error)) (flow.Run, error) {
	if _, err := decode[struct{}](c); err != nil {
		return flow.Run{}, err
	}
	return send(ctx, id, c.actor().Name)
}

func (c *call) stepRun(ctx context.Context, in *runQuery) (*answer[flow.Run], error) {
	wait, err := in.duration()
	if err != nil {
		return nil, err
	}
	run, err := c.pace(ctx, in.ID, c.client.Step)
	if err != nil || wait == 0 {
		return ok(run, err)
	}
	return ok(c.hold(ctx, in.ID, wait, c.untilStepped))
}

// untilStepped waits for the superstep's calls too: Wait alone would return
// before them if another branch needs someone.
func (c *call) untilStepped(ctx context.Context, id string) (flow.Run, error) {
	for {
		run, err := c.client.Wait(ctx, id)
		if err != nil || !slices.ContainsFunc(run.WaitingOn, func(w flow.Wait) bool { return w.Kind == flow.WaitTask }) {
			return run, err
		}
		if !redisx.Sleep(ctx, stepPoll) {
			return run, ctx.Err()
		}
	}
}

type forking struct {
	Superstep *int            `json:"superstep" nullable:"false" minimum:"0" doc:"The last one that the fork keeps. With 0 it keeps only the input."`
	ID        string          `json:"id,omitempty" doc:"Of the new run, which makes the call safe to repeat."`
	Vars      json.RawMessage `json:"vars,omitempty" doc:"An object of variables to assign first."`
	Paused    bool            `json:"paused,omitempty"`
}

func (c *call) forkRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[forking](c)
	if err != nil {
		return nil, err
	}
	if how.Superstep == nil { // a default of 0 would make every call again
		return nil, fmt.Errorf("%w body: superstep is required: the last one that the fork keeps", flow.ErrInvalid)
	}
	return answerStart(c.client.Fork(ctx, in.ID, client.Forking{
		Superstep: *how.Superstep, ID: how.ID, Vars: how.Vars, Paused: how.Paused, Actor: c.actor().Name,
	}))
}
