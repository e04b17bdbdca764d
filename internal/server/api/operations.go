package api

import (
	"context"
	"time"

	"github.com/stride/stride/flow"
)

func (a *API) addOperations() {
	route(a, get("/v1/processes", "list-processes", "List the live schedulers and workers"), (*call).listProcesses)
	route(a, get("/v1/queues", "list-queues", "List queues by name"), (*call).listQueues)
	route(a, get("/v1/stats", "get-stats", "Get recent activity, for charts"), (*call).getStats)
	route(a, get("/v1/workflows/{name}/timing", "get-timing", "Say where the time of a workflow's recent runs went"), (*call).getTiming)
	route(a, get("/v1/runs/{id}/trace", "get-trace", "Get the ID of a run's trace"), (*call).getTrace)
	route(a, get("/v1/doctor", "examine", "Check Redis, clocks and workers"), (*call).examine)
}

// whole answers with a list that is never long enough for pages.
func whole[T any](items []T, err error) (*answer[flow.Page[T]], error) {
	return ok(flow.Page[T]{Items: items}, err)
}

func (c *call) listProcesses(ctx context.Context, _ *struct{}) (*answer[flow.Page[flow.Process]], error) {
	return whole(c.client.Processes(ctx))
}

func (c *call) listQueues(ctx context.Context, _ *struct{}) (*answer[flow.Page[flow.Queue]], error) {
	return whole(c.client.Queues(ctx))
}

func (c *call) examine(ctx context.Context, _ *struct{}) (*answer[flow.Page[flow.Finding]], error) {
	return whole(c.client.Doctor(ctx))
}

type statsQuery struct {
	Minutes int `query:"minutes" minimum:"1" maximum:"360" default:"60"`
}

func (c *call) getStats(ctx context.Context, in *statsQuery) (*answer[flow.Stats], error) {
	return ok(c.client.Stats(ctx, time.Duration(in.Minutes)*time.Minute))
}

func (c *call) getTiming(ctx context.Context, in *WorkflowName) (*answer[flow.Timing], error) {
	return ok(c.client.Timing(ctx, in.Name))
}

type runTrace struct {
	TraceID string `json:"trace_id" doc:"Empty if the run is not traced, and for an approver."`
	URL     string `json:"url,omitempty" doc:"Its page in Jaeger, if STRIDE_JAEGER_URL is set."`
}

func (c *call) getTrace(ctx context.Context, in *RunID) (*answer[runTrace], error) {
	if c.isApprover() { // a trace has the messages of failures
		return ok(runTrace{}, nil)
	}
	id, err := c.client.TraceID(ctx, in.ID)
	found := runTrace{TraceID: id}
	if jaeger := c.api.site.jaegerURL; jaeger != "" && id != "" {
		found.URL = jaeger + "/trace/" + id
	}
	return ok(found, err)
}
