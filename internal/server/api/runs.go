package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/tasks"
)

func (a *API) addRuns() {
	route(a, a.startsRun(post[tasks.Start](a, "/v1/runs", "start-run", "Start a run")), (*call).startRun)
	route(a, get("/v1/runs/{id}", "get-run", "Get a run"), (*call).getRun)
	route(a, get("/v1/runs", "list-runs", "List runs, newest first"), (*call).listRuns)
}

// startsRun describes a call that ends in answerStart.
func (a *API) startsRun(op huma.Operation) huma.Operation {
	op.DefaultStatus = http.StatusCreated
	op.Responses = map[string]*huma.Response{
		"200": {Description: "The run that the same call, with this ID, started before", Content: content[flow.Run](a, jsonType)},
	}
	return withBody(op)
}

func answerStart(started client.Started, err error) (*answer[flow.Run], error) {
	if started.Created {
		return &answer[flow.Run]{http.StatusCreated, started.Run}, err
	}
	return ok(started.Run, err)
}

// RunID is a path parameter.
type RunID struct {
	ID string `path:"id" doc:"The run's ID."`
}

func (c *call) startRun(ctx context.Context, in *Waiting) (*answer[flow.Run], error) {
	wait, err := in.duration()
	if err != nil {
		return nil, err
	}
	body, err := c.read(commandLimit)
	if err != nil {
		return nil, err
	}
	req, err := wire.ParseStart(body)
	if err != nil {
		return nil, err
	}
	if req.Paused && c.token.Role != flow.RoleAdmin {
		return nil, refuse(http.StatusForbidden, "paused: only an admin token can pause a run")
	}
	if req.ID, err = wire.RunID(req.ID); err != nil { // chosen here, so that the start can be repeated
		return nil, err
	}
	if err := c.mayUseID(ctx, req.ID); err != nil {
		return nil, err
	}
	c.subject = req.ID
	started, err := c.start(ctx, &req, wait)
	if !started.Created { // someone else may have taken the ID meanwhile
		err = cmp.Or(c.mayUseID(ctx, req.ID), err)
	}
	return answerStart(started, err)
}

// mayUseID tells an approver no more of another's run than that its ID is taken:
// not even whether their guess at its input was right.
func (c *call) mayUseID(ctx context.Context, id string) error {
	if !c.isApprover() {
		return nil
	}
	switch run, err := c.client.Run(ctx, id); {
	case errors.Is(err, flow.ErrNotFound):
		return nil
	case err == nil && run.Starter != c.person:
		return fmt.Errorf("%w: the ID %q is taken; choose another", flow.ErrConflict, id)
	default:
		return err
	}
}

// mayStart keeps an approver from starting what nobody would approve, such as a
// payment that is meant to be the child of an approved run.
func (c *call) mayStart(ctx context.Context, name string) error {
	if !c.isApprover() || name == "" {
		return nil
	}
	workflow, _, err := c.client.Workflow(ctx, name, 0)
	if err == nil && !hasApproval(workflow) {
		return refuse(http.StatusForbidden, "an approver's token starts only workflows that have an approval, and %q has none", name)
	}
	return err
}

func hasApproval(w *flow.Workflow) bool {
	return slices.ContainsFunc(graph.Of(w).Nodes, func(n *graph.Node) bool { return n.Type == graph.Approval })
}

func (c *call) start(ctx context.Context, req *tasks.Start, wait time.Duration) (started client.Started, err error) {
	options := []client.StartOption{client.WithID(req.ID), client.WithStarter(c.starter())}
	if err := c.mayStart(ctx, req.Workflow); err != nil {
		return started, err
	}
	if req.Paused {
		options = append(options, client.WithPause())
	}
	if wait > 0 {
		held, release := c.untilShutdown(ctx)
		defer release()
		started, err = c.client.Start(held, req.Workflow, req.Input, append(options, client.WithWait(wait))...)
	}
	// Shutdown may cut a held start short before or after its commit.
	if wait == 0 || err != nil && c.api.serving.Err() != nil {
		created := started.Created
		started, err = c.client.Start(ctx, req.Workflow, req.Input, options...)
		started.Created = started.Created || created
	}
	return started, err
}

type runQuery struct {
	RunID
	Waiting
}

func (c *call) getRun(ctx context.Context, in *runQuery) (*answer[flow.Run], error) {
	wait, err := in.duration()
	if err != nil {
		return nil, err
	}
	run, err := c.hold(ctx, in.ID, wait, c.client.Wait)
	if err == nil {
		err = c.client.LocateTasks(ctx, &run)
	}
	return ok(run, err)
}

type runsQuery struct {
	Workflow string      `query:"workflow"`
	Status   flow.Status `query:"status"`
	Starter  string      `query:"starter" doc:"Only the runs that this person started, without their children."`
	Paging
}

func (c *call) listRuns(ctx context.Context, in *runsQuery) (*answer[flow.Page[flow.RunSummary]], error) {
	if c.isApprover() {
		if in.Starter = cmp.Or(graph.PersonName(in.Starter), c.person); in.Starter != c.person {
			return nil, refuse(http.StatusForbidden, "starter: an approver can list only their own runs")
		}
	}
	return ok(c.client.Runs(ctx, client.RunFilter{Workflow: in.Workflow, Status: in.Status, Starter: in.Starter, Paging: client.Paging(in.Paging)}))
}
