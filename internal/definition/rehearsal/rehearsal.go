// Package rehearsal shows the route that an input would take through a definition.
// It drives the same Step as a real run, but calls, people and time are stand-ins,
// so it has no effect outside itself.
package rehearsal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
)

// A rehearsal takes no further step once it is past one of these.
const (
	maxEvents       = 10_000
	maxHistoryBytes = 8 << 20
	maxTime         = 5 * time.Second
)

// Scenario says what happens around a run. Its maps are keyed by node.
type Scenario struct {
	Input    json.RawMessage            `json:"input,omitempty"`
	Results  map[string]json.RawMessage `json:"results,omitempty" doc:"What a call, child or signal gives, or the data of an approval's form."`
	Outcomes map[string]Outcome         `json:"outcomes,omitempty" doc:"One of approve, reject, fail and deadline."`
}

// Rehearsal is how a run went.
type Rehearsal struct {
	Run     flow.Run     `json:"run"`
	Route   []Visit      `json:"route" nullable:"false"`
	Events  []flow.Event `json:"events" nullable:"false"`
	Stopped string       `json:"stopped,omitempty" doc:"Why the run did not reach an end."`
}

// Visit is a node that started, and where the run went from it.
type Visit struct {
	Node      string `json:"node"`
	Superstep int    `json:"superstep"`
	Branch    int    `json:"branch,omitempty"`
	To        string `json:"to,omitempty"`
}

type stage struct {
	standIns
	state  step.State
	now    time.Time
	events []flow.Event
	tasks  []step.Task
	mail   step.Reports
}

// Play runs a scenario. It refuses one that does not fit the definition.
func Play(ctx context.Context, g *graph.Graph, scenario Scenario) (r Rehearsal, err error) {
	s := &stage{now: time.Now()}
	if s.standIns, err = newStandIns(g, scenario); err != nil {
		return r, err
	}
	start := step.Start{Origin: flow.Origin{ID: "trial", Nonce: "trial"}, Starter: flow.Requester, Input: scenario.Input}
	if start.Input == nil || string(start.Input) == "null" {
		start.Input = []byte("{}")
	}
	if err := s.take(start); err != nil {
		return r, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	if err := s.playOut(ctx); err != nil {
		r.Stopped = err.Error()
	}
	r.Events, r.Route = s.events, routeOf(s.events)
	r.Run, err = s.state.Run()
	return r, err
}

func (s *stage) playOut(ctx context.Context) error {
	for s.state.Final == "" {
		switch {
		case len(s.events) > maxEvents || s.state.HistoryBytes > maxHistoryBytes:
			return fmt.Errorf("a trial is limited to %d events and %d MiB of history", maxEvents, maxHistoryBytes>>20)
		case ctx.Err() != nil:
			return fmt.Errorf("a trial is limited to %v", maxTime)
		}
		if err := s.advance(); err != nil {
			return err
		}
	}
	return nil
}

// advance lets work go first, then people and signals, and only then time.
func (s *stage) advance() error {
	reports := s.mail
	s.mail = nil
	s.tasks = slices.DeleteFunc(s.tasks, func(t step.Task) bool {
		if t.Due.After(s.now) {
			return false
		}
		reports = append(reports, s.report(&t))
		return true
	})
	if len(reports) > 0 || s.state.HasWork() {
		return s.take(reports)
	}
	run, err := s.state.Run()
	if err != nil {
		return err
	}
	for _, wait := range run.WaitingOn {
		if in := s.answer(&s.state, &wait); in != nil {
			if err := s.take(in); err != nil {
				return fmt.Errorf("node %q: %w", wait.Node, err)
			}
			return nil
		}
	}
	if len(s.tasks) == 0 {
		return stuck(&run)
	}
	s.now = slices.MinFunc(s.tasks, func(a, b step.Task) int { return a.Due.Compare(b.Due) }).Due
	return nil
}

func stuck(run *flow.Run) error {
	if len(run.Incidents) == 0 {
		return fmt.Errorf("the run is %s", run.Status)
	}
	return fmt.Errorf("an incident at %s: %s", cmp.Or(run.Incidents[0].Node, "start"), run.Incidents[0].Message)
}

func (s *stage) take(in step.Input) error {
	plan, err := step.Step(s.graph, &s.state, in, s.now)
	if err != nil {
		return err
	}
	s.events = append(s.events, plan.Events...)
	withdrawn := slices.Concat(plan.Revoked, plan.Recalled)
	s.tasks = append(slices.DeleteFunc(s.tasks, func(t step.Task) bool { return slices.Contains(withdrawn, t.TaskID) }), plan.Tasks...)
	for _, id := range plan.Recalled {
		s.mail = append(s.mail, step.Report{TaskID: id, Lost: true})
	}
	for _, mail := range plan.Mail {
		if mail.To == s.state.ID {
			s.mail = append(s.mail, mail.Report)
		}
	}
	return nil
}

func routeOf(events []flow.Event) []Visit {
	route, latest := []Visit{}, map[int]int{} // by branch
	for _, e := range events {
		if e.Type == flow.NodeStarted {
			latest[e.Branch], route = len(route), append(route, Visit{Node: e.Node, Superstep: e.Superstep, Branch: e.Branch})
		} else if i, ok := latest[e.Branch]; ok && e.To != "" && route[i].Node == e.Node && !splitsOrJoins(e.Type) {
			route[i].To = e.To
		}
	}
	return route
}

// splitsOrJoins events are a parallel node's, which goes to no one place.
func splitsOrJoins(t flow.EventType) bool { return t == flow.BranchStarted || t == flow.BranchesJoined }
