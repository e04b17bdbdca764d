// Package inproc runs workflows inside the calling process, with no Redis, by the
// same rules as a durable run. [Bind] a workflow to its actions once, then start
// runs of it in a [Mode]. A refusal wraps one of flow's errors.
package inproc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/tasks"
)

// The limits of a Config that sets none.
const (
	defaultMaxRuns  = 10_000
	defaultMaxCalls = 256
)

// Config is what a workflow runs with.
type Config struct {
	// Actions are offered besides `echo`. For `http`, see package tasks/httpaction.
	// One named flow.NotifyAction gets each flow.Notification; with none, they are flagged.
	Actions []tasks.Handler
	// Children are the workflows that `workflow` nodes name, at any depth.
	Children []*flow.Workflow

	// MaxRuns is how many runs may be active before a start has to wait: 10,000 if
	// zero. A run that has ended, or waits only for outside input, is not active.
	MaxRuns int
	// MaxCalls is how many actions run at a time, over all runs: 256 if zero.
	MaxCalls int
}

// Workflow is a definition with its actions and child workflows. It is safe for
// concurrent use, and needs no closing.
type Workflow struct {
	graph    *graph.Graph
	graphs   map[string]*graph.Graph
	stateful []call.Spec

	executor, lockstepExecutor *exec.Executor

	active chan struct{} // holds a token for each active run
	calls  pool
}

// Bind prepares a workflow for any number of runs. It refuses one that calls an
// action for which there is no handler.
func Bind(workflow *flow.Workflow, cfg Config) (*Workflow, error) {
	if cfg.MaxRuns < 0 || cfg.MaxCalls < 0 {
		return nil, fmt.Errorf("%w limits: MaxRuns and MaxCalls cannot be negative", flow.ErrInvalid)
	}
	w := &Workflow{
		graphs: map[string]*graph.Graph{},
		active: make(chan struct{}, cmp.Or(cfg.MaxRuns, defaultMaxRuns)),
		calls:  pool{free: cmp.Or(cfg.MaxCalls, defaultMaxCalls)},
	}
	if err := w.offer(slices.Clone(cfg.Actions)); err != nil {
		return nil, err
	}
	for _, definition := range append([]*flow.Workflow{workflow}, cfg.Children...) {
		if err := w.add(definition); err != nil {
			return nil, err
		}
	}
	w.graph = graph.Of(workflow)
	return w, nil
}

func (w *Workflow) offer(handlers []tasks.Handler) (err error) {
	for i, handler := range handlers {
		if spec := call.SpecOf(handler); spec.Stateful() {
			if spec.Name == flow.NotifyAction {
				return fmt.Errorf("%w actions: %q can outlive a run, so it cannot hold one run's state", flow.ErrInvalid, spec.Name)
			}
			w.stateful = append(w.stateful, spec)
			handlers[i] = callsObject(spec.Name)
		}
	}
	if w.executor, err = exec.New(handlers...); err != nil {
		return fmt.Errorf("%w actions: %w", flow.ErrInvalid, err)
	}
	w.lockstepExecutor = w.executor.WithoutBreakers()
	return nil
}

func (w *Workflow) add(definition *flow.Workflow) error {
	if definition == nil {
		return fmt.Errorf("%w workflow: it is nil", flow.ErrInvalid)
	}
	g := graph.Of(definition)
	if other := w.graphs[g.Name]; other != nil && other.Digest != g.Digest {
		return fmt.Errorf("%w workflows: two different ones are named %q", flow.ErrInvalid, g.Name)
	}
	for _, node := range g.Nodes {
		for _, action := range node.Actions() {
			if action != flow.NotifyAction && !w.executor.Offers(action) {
				return fmt.Errorf("workflow %q: node %q: action %q %w: no handler was given for it", g.Name, node.Name, action, flow.ErrNotFound)
			}
		}
	}
	w.graphs[g.Name] = g
	return nil
}

func (w *Workflow) graphOf(name string) (*graph.Graph, error) {
	if g := w.graphs[name]; g != nil {
		return g, nil
	}
	return nil, fmt.Errorf("workflow %q %w", name, flow.ErrNotFound)
}
