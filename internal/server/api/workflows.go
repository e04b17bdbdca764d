package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

func definitionBody() *huma.RequestBody {
	definition := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeObject, Description: "A workflow definition."}}
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/yaml": definition, jsonType: definition}}
}

func (a *API) addWorkflows() {
	route(a, huma.Operation{
		Method: http.MethodPut, Path: "/v1/workflows/{name}", OperationID: "publish-workflow", Summary: "Publish a definition",
		RequestBody: definitionBody(),
	}, (*call).publishWorkflow)
	route(a, get("/v1/workflows/{name}", "get-workflow", "Get a version of a workflow"), (*call).getWorkflow)
	route(a, get("/v1/workflows", "list-workflows", "List workflows by name"), (*call).listWorkflows)
	route(a, get("/v1/workflows/{name}/versions", "list-versions", "List a workflow's versions, newest first"), (*call).listVersions)
	route(a, get("/v1/forms", "list-forms", "List the workflows that the caller may start, with their input schemas"), (*call).listForms)
}

// WorkflowName is a path parameter.
type WorkflowName struct {
	Name string `path:"name"`
}

// Publication is the answer to publishing.
type Publication struct {
	client.Published
	NextTicks []time.Time `json:"next_ticks,omitempty" doc:"If it has a schedule, the next three times that it is due, in its time zone."`
}

const ticksShown = 3

func (c *call) publishWorkflow(ctx context.Context, in *WorkflowName) (*answer[Publication], error) {
	source, err := c.read(definitionLimit)
	if err != nil {
		return nil, err
	}
	w, err := flow.Parse(source)
	if err != nil {
		return nil, err
	}
	if w.Name() != in.Name {
		return nil, fmt.Errorf("%w name: the URL has %.200q, and the definition %q", flow.ErrInvalid, in.Name, w.Name())
	}
	ticks := w.NextTicks(time.Now(), ticksShown)
	published, err := c.client.Publish(ctx, w)
	return ok(Publication{published, ticks}, err)
}

type workflowQuery struct {
	WorkflowName
	Version int `query:"version" minimum:"1" doc:"By default, the current one."`
}

type workflow struct {
	client.Published
	Definition json.RawMessage `json:"definition" doc:"The definition as JSON, with anchors expanded."`
	Source     string          `json:"source" doc:"The text that was published."`
}

func (c *call) getWorkflow(ctx context.Context, in *workflowQuery) (*answer[workflow], error) {
	w, version, err := c.client.Workflow(ctx, in.Name, in.Version)
	if err != nil {
		return nil, err
	}
	return ok(workflow{client.Published{Name: w.Name(), Version: version}, w.Definition(), string(w.Source())}, nil)
}

func (c *call) listWorkflows(ctx context.Context, in *Paging) (*answer[flow.Page[client.Published]], error) {
	return ok(c.client.Workflows(ctx, client.Paging(*in)))
}

type versionsQuery struct {
	WorkflowName
	Paging
}

func (c *call) listVersions(ctx context.Context, in *versionsQuery) (*answer[flow.Page[client.Version]], error) {
	return ok(c.client.Versions(ctx, in.Name, client.Paging(in.Paging)))
}

type startForm struct {
	client.Published
	Input json.RawMessage `json:"input" doc:"The JSON Schema of its input, or null."`
}

func (c *call) listForms(ctx context.Context, in *Paging) (*answer[flow.Page[startForm]], error) {
	all, err := c.client.Workflows(ctx, client.Paging(*in))
	forms := flow.Page[startForm]{Items: []startForm{}, Next: all.Next}
	for _, current := range all.Items {
		w, _, err := c.client.Workflow(ctx, current.Name, current.Version)
		if err != nil {
			return nil, err
		}
		if !c.isApprover() || hasApproval(w) { // as mayStart has it
			forms.Items = append(forms.Items, startForm{current, jsonx.Member(w.Definition(), "input")})
		}
	}
	return ok(forms, err)
}
