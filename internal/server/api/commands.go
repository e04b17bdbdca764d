package api

import (
	"context"
	"encoding/json"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

func (a *API) addCommands() {
	route(a, post[cancellation](a, "/v1/runs/{id}/cancel", "cancel-run", "Cancel a run"), (*call).cancelRun)
	route(a, post[retrying](a, "/v1/runs/{id}/retry", "retry-run", "Take up what an incident blocks"), (*call).retryRun)
	route(a, post[skipping](a, "/v1/runs/{id}/skip", "skip-node", "Take a blocked node for done"), (*call).skipNode)
}

type cancellation struct {
	Comment string `json:"comment,omitempty"`
}

func (c *call) cancelRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[cancellation](c)
	if err != nil {
		return nil, err
	}
	return ok(c.client.Cancel(ctx, in.ID, client.Cancellation{Actor: c.actor().Name, Comment: how.Comment}))
}

type retrying struct {
	Incident string          `json:"incident,omitempty" doc:"By default, all that are open."`
	Vars     json.RawMessage `json:"vars,omitempty" doc:"An object of variables to assign first."`
	Version  json.RawMessage `json:"version,omitempty" doc:"A compatible version to move the run to: its number, or \"current\"."`
}

func (c *call) retryRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[retrying](c)
	if err != nil {
		return nil, err
	}
	version, err := readVersion(how.Version)
	if err != nil {
		return nil, err
	}
	return ok(c.client.Retry(ctx, in.ID, client.Retrying{Actor: c.actor().Name, Incident: how.Incident, Vars: how.Vars, Version: version}))
}

type skipping struct {
	Incident string          `json:"incident,omitempty" doc:"By default, all that are open."`
	Result   json.RawMessage `json:"result,omitempty" doc:"The node's result. With none, the variables that it sets become null."`
}

func (c *call) skipNode(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[skipping](c)
	if err != nil {
		return nil, err
	}
	return ok(c.client.Skip(ctx, in.ID, client.Skipping{Actor: c.actor().Name, Incident: how.Incident, Result: how.Result}))
}
