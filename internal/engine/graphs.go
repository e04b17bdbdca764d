package engine

import (
	"context"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

func (e *Engine) graphOf(ctx context.Context, h *step.Head) (*graph.Graph, error) {
	return e.graph(ctx, revisionOf(&h.Origin))
}

func revisionOf(h *flow.Origin) store.Revision {
	return store.Revision{Workflow: h.Workflow, Version: h.Version, Digest: h.Digest}
}

func (e *Engine) graph(ctx context.Context, r store.Revision) (*graph.Graph, error) {
	if g, ok := e.graphs.Get(r.Digest); ok {
		return g, nil
	}
	compiled, err, _ := e.compiling.Do(fmt.Sprint(r), func() (any, error) {
		source, err := e.Store.Definitions.Source(context.WithoutCancel(ctx), r.Workflow, r.Version)
		if err != nil {
			return nil, err
		}
		g, problems := graph.Load(r.Workflow, source)
		if len(problems) > 0 {
			return nil, fmt.Errorf("this build cannot read version %d of workflow %q: %s", r.Version, r.Workflow, problems[0])
		}
		if r.Digest != "" && r.Digest != step.ShortDigest(g) {
			return nil, fmt.Errorf("version %d of workflow %q is not what it was: Redis has lost that one, and given its number again", r.Version, r.Workflow)
		}
		e.graphs.Add(step.ShortDigest(g), g)
		return g, nil
	})
	g, _ := compiled.(*graph.Graph)
	return g, err
}

// version finds a version of a workflow by its number, or flow.CurrentVersion.
func (e *Engine) version(ctx context.Context, workflow string, number int) (int, *graph.Graph, error) {
	// Only the digest of the current version is known. Any other is compiled afresh.
	r := store.Revision{Workflow: workflow, Version: number}
	if current, err := e.Store.Definitions.Current(ctx, workflow); err != nil {
		return 0, nil, err
	} else if number == flow.CurrentVersion || number == current.Version {
		r = current
	}
	g, err := e.graph(ctx, r)
	return r.Version, g, err
}

const workflowsPage = 100

// EachCurrent calls visit with the current version of each workflow, by name, or
// with why it cannot be read.
func (e *Engine) EachCurrent(ctx context.Context, visit func(name string, g *graph.Graph, err error)) error {
	for after := ""; ; {
		revisions, err := e.Store.Definitions.Workflows(ctx, after, workflowsPage)
		if err != nil || len(revisions) == 0 {
			return err
		}
		for _, r := range revisions {
			g, err := e.graph(ctx, r)
			visit(r.Workflow, g, err)
			after = r.Workflow
		}
	}
}
