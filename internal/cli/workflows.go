package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	httpapi "github.com/stride/stride/internal/server/api"
)

type validateCommand struct {
	Files []string `arg:"" name:"file" help:"A definition in YAML or JSON."`
}

// verdict is what `validate --json` prints for each file.
type verdict struct {
	File     string         `json:"file"`
	Valid    bool           `json:"valid"`
	Name     string         `json:"name,omitempty"`
	Problems []flow.Problem `json:"problems"`
}

func (c *validateCommand) Run(t *terminal) error {
	invalid := 0
	for _, file := range c.Files {
		v := validate(file)
		for _, problem := range v.Problems {
			t.say("%s", problem)
		}
		if v.Valid {
			t.say("%s: workflow %q is valid", file, v.Name)
		} else {
			invalid++
		}
		if err := emitValue(t, v); err != nil {
			return err
		}
	}
	if invalid > 0 {
		return fmt.Errorf("found problems in %d of %d files", invalid, len(c.Files))
	}
	return nil
}

func validate(file string) verdict {
	workflow, err := parsePublishable(file)
	if err == nil {
		return verdict{File: file, Valid: true, Name: workflow.Name(), Problems: []flow.Problem{}}
	}
	if invalid, ok := errors.AsType[*flow.DefinitionError](err); ok {
		return verdict{File: file, Problems: invalid.Problems}
	}
	return verdict{File: file, Problems: []flow.Problem{{Message: err.Error()}}}
}

func parsePublishable(file string) (*flow.Workflow, error) {
	workflow, err := flow.ParseFile(file)
	if err != nil {
		return nil, err
	}
	return workflow, workflow.CheckPublishable()
}

type publishCommand struct {
	Files []string `arg:"" name:"file" help:"A definition in YAML or JSON."`
}

func (c *publishCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	workflows, err := parseAll(c.Files, nothingPublished)
	if err != nil {
		return err
	}
	for _, workflow := range workflows {
		published, err := publish(ctx, api, workflow)
		if err != nil {
			return err
		}
		t.emit(published.raw)
		t.say("Published %s, version %d.", published.value.Name, published.value.Version)
		for _, tick := range published.value.NextTicks {
			t.say("  next tick: %s", tick.Format("Mon 2006-01-02 15:04:05 -07:00"))
		}
	}
	return nil
}

const nothingPublished = "nothing was published"

// parseAll gives every problem of every file, so that none is used unless
// all are sound.
func parseAll(files []string, upshot string) ([]*flow.Workflow, error) {
	return parseEach(parsePublishable, files, upshot)
}

func parseEach(parse func(file string) (*flow.Workflow, error), files []string, upshot string) (workflows []*flow.Workflow, err error) {
	var problems []error
	fileOf := map[string]string{}
	for _, file := range files {
		workflow, err := parse(file)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if other, taken := fileOf[workflow.Name()]; taken && other != file {
			problems = append(problems, fmt.Errorf("%s: workflow %q is also defined by %s", file, workflow.Name(), other))
		}
		workflows, fileOf[workflow.Name()] = append(workflows, workflow), file
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s:\n%w", upshot, errors.Join(problems...))
	}
	return workflows, nil
}

func publish(ctx context.Context, api *remote, workflow *flow.Workflow) (answer[httpapi.Publication], error) {
	return call[httpapi.Publication](ctx, api, http.MethodPut, route(nil, "workflows", workflow.Name()), workflow.Source())
}

type workflowsCommand struct {
	paging `embed:""`
}

func (c *workflowsCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[client.Published]{
		paging: c.paging, name: "workflows", query: url.Values{},
		none:    "No workflows. Add one with `stride publish FILE`.",
		heading: []string{"WORKFLOW", "VERSION"},
		row:     func(w client.Published) []string { return []string{w.Name, strconv.Itoa(w.Version)} },
	}.print(ctx, t, api)
}
