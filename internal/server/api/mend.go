package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

func (a *API) addMending() {
	route(a, get("/v1/incidents", "list-incidents", "Count open incidents by workflow, version, node and cause"), (*call).listIncidents)
	route(a, withBody(post[batching](a, "/v1/runs/batch", "start-batch", "Act on every run that matches a filter")), (*call).startBatch)
	route(a, get("/v1/batches", "list-batches", "List the batches that are running"), (*call).listBatches)
	route(a, get("/v1/batches/{id}", "get-batch", "Get a batch's progress"), (*call).getBatch)
	route(a, huma.Operation{Method: http.MethodPost, Path: "/v1/batches/{id}/stop", OperationID: "stop-batch", Summary: "Stop a batch"}, (*call).stopBatch)
}

type incidentsQuery struct {
	Workflow string `query:"workflow"`
	Paging
}

func (c *call) listIncidents(ctx context.Context, in *incidentsQuery) (*answer[flow.Page[flow.IncidentGroup]], error) {
	return ok(c.client.Incidents(ctx, in.Workflow, client.Paging(in.Paging)))
}

// readVersion reads the version to which a retry moves a run.
func readVersion(value json.RawMessage) (int, error) {
	if value == nil || jsonx.Kind(value) == "null" {
		return 0, nil
	}
	text := jsonx.Text(value)
	if strings.EqualFold(text, "current") {
		return flow.CurrentVersion, nil
	}
	if version, err := strconv.Atoi(text); err == nil && version > 0 {
		return version, nil
	}
	return 0, fmt.Errorf(`%w version %.40s: it must be a version's number, or "current"`, flow.ErrInvalid, value)
}

type batching struct {
	Op      flow.BatchOp    `json:"op" enum:"retry,skip,pause,resume,cancel"`
	Filter  flow.Filter     `json:"filter" doc:"It must name at least one field."`
	Rate    int             `json:"rate,omitempty" doc:"Runs a second: 100 by default, and at most 10,000."`
	DryRun  bool            `json:"dry_run,omitempty" doc:"Only count the runs, and say what would become of the first 1,000."`
	ID      string          `json:"id,omitempty" doc:"Of the batch, which makes the call safe to repeat."`
	Comment string          `json:"comment,omitempty"`
	Version json.RawMessage `json:"version,omitempty" doc:"For a retry: the version to move the runs to, or \"current\"."`
	Vars    json.RawMessage `json:"vars,omitempty" doc:"For a retry: an object of variables to assign first."`
	Result  json.RawMessage `json:"result,omitempty" doc:"For a skip: the node's result."`
}

// runBatch has a name in the document that a batch of decisions has not.
type runBatch flow.Batch

func answerBatch(b flow.Batch, err error) (*answer[runBatch], error) { return ok(runBatch(b), err) }

func (c *call) startBatch(ctx context.Context, _ *struct{}) (*answer[runBatch], error) {
	how, err := decode[batching](c)
	if err != nil {
		return nil, err
	}
	version, err := readVersion(how.Version)
	if err != nil {
		return nil, err
	}
	started, err := c.client.StartBatch(ctx, client.Batching{
		ID: how.ID, Op: how.Op, Filter: how.Filter, Rate: how.Rate, DryRun: how.DryRun, Actor: c.actor().Name, Comment: how.Comment,
		Version: version, Vars: how.Vars, Result: how.Result,
	})
	c.subject = started.ID
	return answerBatch(started, err)
}

func (c *call) listBatches(ctx context.Context, _ *struct{}) (*answer[flow.Page[runBatch]], error) {
	batches, err := c.client.Batches(ctx)
	items := make([]runBatch, len(batches))
	for i := range batches {
		items[i] = runBatch(batches[i])
	}
	return ok(flow.Page[runBatch]{Items: items}, err)
}

type batchID struct {
	ID string `path:"id" doc:"The batch's ID."`
}

func (c *call) getBatch(ctx context.Context, in *batchID) (*answer[runBatch], error) {
	return answerBatch(c.client.Batch(ctx, in.ID))
}

func (c *call) stopBatch(ctx context.Context, in *batchID) (*answer[runBatch], error) {
	if _, err := decode[struct{}](c); err != nil {
		return nil, err
	}
	return answerBatch(c.client.StopBatch(ctx, in.ID))
}
