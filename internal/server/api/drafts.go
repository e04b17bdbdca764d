package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/definition/rehearsal"
)

func (a *API) addDrafts() {
	route(a, huma.Operation{
		Method: http.MethodPost, Path: "/v1/drafts/validate", OperationID: "validate-draft", Summary: "Check a definition without publishing it",
		RequestBody: definitionBody(),
	}, (*call).validateDraft)
	route(a, withBody(post[trial](a, "/v1/drafts/try", "try-draft", "Show the route that an input would take, with no side effects")), (*call).tryDraft)
}

type validation struct {
	Problems   []flow.Problem  `json:"problems" nullable:"false"`
	Name       string          `json:"name,omitempty"`
	Definition json.RawMessage `json:"definition,omitempty" doc:"If it has no problem, the definition as JSON, with anchors expanded."`
}

func (c *call) validateDraft(context.Context, *struct{}) (*answer[validation], error) {
	source, err := c.read(definitionLimit)
	if err != nil {
		return nil, err
	}
	w, err := flow.Parse(source)
	if err == nil {
		err = w.CheckPublishable()
	}
	if faulty, isFaulty := errors.AsType[*flow.DefinitionError](err); isFaulty {
		return ok(validation{Problems: faulty.Problems}, nil)
	}
	return ok(validation{[]flow.Problem{}, w.Name(), w.Definition()}, nil)
}

type trial struct {
	Source string `json:"source" doc:"A definition in YAML or JSON."`
	rehearsal.Scenario
}

func (c *call) tryDraft(ctx context.Context, _ *struct{}) (*answer[rehearsal.Rehearsal], error) {
	try, err := decode[trial](c)
	if err != nil {
		return nil, err
	}
	w, err := flow.Parse([]byte(try.Source))
	if err != nil {
		return nil, err
	}
	return ok(rehearsal.Play(ctx, graph.Of(w), try.Scenario))
}
