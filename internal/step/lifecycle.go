package step

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Start begins a run. Step fills in the Origin's Workflow, Digest and Engine.
type Start struct {
	flow.Origin
	Starter string
	Input   json.RawMessage // clean JSON
	Paused  bool
	// Scheduled says that the input is the definition's own, which was checked when it was published.
	Scheduled bool
}

// Vars checks the input against the schema, and returns the first variables.
func (in Start) Vars(g *graph.Graph) (flow.Vars, error) {
	if len(in.Input) > maxVarBytes {
		return nil, fmt.Errorf("input %w: the limit is %d MiB", flow.ErrTooLarge, maxVarBytes>>20)
	}
	vars, err := g.Input.Apply(in.Input)
	if err != nil {
		return nil, invalidInput(g, err)
	}
	return vars, nil
}

func invalidInput(g *graph.Graph, cause error) error {
	return fmt.Errorf("%w input for workflow %q: %w", flow.ErrInvalid, g.Name, cause)
}

func (in Start) take(st *stepper) error {
	if in.Parent != "" && len(Ancestors(in.ID)) > maxDepth {
		return fmt.Errorf("depth of child runs %w: the limit is %d", flow.ErrTooLarge, maxDepth)
	}
	vars, err := in.Vars(st.graph)
	if err != nil {
		return err
	}
	if !in.Scheduled && len(in.Input) > 0 {
		if err := st.graph.CheckSupplied(in.Input, vars); err != nil {
			return invalidInput(st.graph, err)
		}
	}
	in.Workflow, in.Digest, in.Engine = st.graph.Name, ShortDigest(st.graph), Engine
	st.emit(flow.Event{Type: flow.RunStarted, Run: new(in.Origin), Actor: in.Starter, Set: vars})
	if in.Paused {
		st.emit(flow.Event{Type: flow.RunPaused, Actor: in.Starter})
	}
	st.routeStart(st.path(mainPath))
	return nil
}

// Nonce makes a run's nonce from what identifies the run.
func Nonce(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:15])
}

// ShortDigest is the part of a definition's digest that each of its runs keeps.
func ShortDigest(g *graph.Graph) string { return g.Digest[:16] }

func (st *stepper) routeStart(p *path) {
	if failure := st.follow(st.scope(p), "start", st.graph.Start, flow.Event{Type: flow.RunRouted}); failure != nil {
		st.raise(p, failure)
	}
}

// Cancel ends a run. Cancelling it again does nothing.
type Cancel struct {
	Actor   string
	Comment string
}

func (in Cancel) take(st *stepper) error {
	if st.Final == flow.Cancelled || st.Closing != nil && st.Closing.Status == flow.Cancelled {
		return nil
	}
	if err := cmp.Or(st.requireUnfinished(), checkComment(in.Comment)); err != nil {
		return err
	}
	st.end(flow.Event{Status: flow.Cancelled, Actor: in.Actor, Comment: in.Comment})
	return nil
}

func (st *stepper) requireUnfinished() error {
	if st.Final != "" {
		return fmt.Errorf("%w: run %q has already ended as %s", flow.ErrConflict, st.ID, st.Final)
	}
	if st.Closing != nil {
		return fmt.Errorf("%w: run %q is compensating, and will end as %s", flow.ErrConflict, st.ID, st.Closing.Status)
	}
	return nil
}

func (st *stepper) reachEnd(p *path, spec *graph.EndSpec) {
	sc := st.scope(p)
	output, badOutput := sc.eval("output", spec.Output)
	message, badMessage := sc.text("message", spec.Message)
	if failure := cmp.Or(badOutput, badMessage); failure != nil {
		st.raise(p, failure)
		return
	}
	node := p.Node
	st.emitOn(p, flow.Event{Type: flow.NodeCompleted})
	st.end(flow.Event{Node: node, Status: flow.Status(spec.Status), Value: output, Message: message})
}

func (st *stepper) fail(message string) { st.end(flow.Event{Status: flow.Failed, Message: message}) }

// end stops every path, and ends the run with the status that e holds: now, or
// after its compensations.
func (st *stepper) end(e flow.Event) {
	st.cancel(st.path(mainPath))
	undoes := e.Status != flow.Completed && len(st.path(mainPath).Undo) > 0
	if undoes || len(st.Unwind) > 0 || st.Undoer != 0 {
		e.Type = flow.RunClosing
		st.emit(e)
	} else {
		st.finish(e)
	}
}

func (st *stepper) finish(e flow.Event) {
	st.closeSuperstep()
	st.announceEnd(&e)
	e.Type = flow.RunEnded
	st.emit(e)
	st.tellParent(&e)
}

// output is the end node's, or else the variables.
func (s *State) output(vars flow.Vars) json.RawMessage {
	if value := s.vars.get(s.stored, outputKey); value != nil {
		return value.JSON()
	}
	return jsonx.Object(vars)
}
