package flowtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// Path returns the nodes that the run has started, in order. A node appears once
// for each visit, however many attempts it took, and again if a Retry restarts it.
func (r *Run) Path() (nodes []string) {
	for _, e := range r.run.Events() {
		if e.Type == flow.NodeStarted {
			nodes = append(nodes, e.Node)
		}
	}
	return nodes
}

// RequirePath requires that the run has started exactly these nodes, in this order.
func (r *Run) RequirePath(nodes ...string) {
	r.t.Helper()
	if !slices.Equal(r.Path(), nodes) {
		r.fail("want the path %s", formatPath(nodes))
	}
}

// RequireStatus requires a status.
func (r *Run) RequireStatus(status flow.Status) {
	r.t.Helper()
	if r.State().Status != status {
		r.fail("want the status %s", status)
	}
}

// RequireWaiting requires that the run waits at exactly these nodes, in any order,
// and that no incident blocks it.
func (r *Run) RequireWaiting(nodes ...string) {
	r.t.Helper()
	state := r.State()
	var waiting []string
	for _, wait := range state.WaitingOn {
		waiting = append(waiting, wait.Node)
	}
	if len(state.Incidents) > 0 || len(waiting) == 0 || !slices.Equal(setOf(waiting), setOf(nodes)) {
		r.fail("want the run to wait at %s", strings.Join(nodes, ", "))
	}
}

func setOf(nodes []string) []string { return slices.Compact(slices.Sorted(slices.Values(nodes))) }

// RequireIncident requires an open incident at a node, and returns it.
func (r *Run) RequireIncident(node string) flow.Incident {
	r.t.Helper()
	incidents := r.State().Incidents
	i := slices.IndexFunc(incidents, func(incident flow.Incident) bool { return incident.Node == node })
	if i < 0 {
		r.fail("want an incident at %s", node)
	}
	return incidents[i]
}

// RequireVar requires that a variable equals want as a JSON value: the order of
// keys and the spelling of numbers do not matter. Give JSON text as json.RawMessage.
func (r *Run) RequireVar(name string, want any) {
	r.t.Helper()
	r.requireValue(fmt.Sprintf("variable %q", name), r.State().Vars[name], want)
}

// RequireOutput requires that the run has ended with an output, compared as by
// RequireVar.
func (r *Run) RequireOutput(want any) {
	r.t.Helper()
	r.requireValue("the output", r.State().Output, want)
}

func (r *Run) requireValue(what string, got json.RawMessage, want any) {
	r.t.Helper()
	encoded, err := jsonx.Encode(want)
	switch {
	case err != nil:
		r.fail("the value wanted for %s is not JSON: %v", what, err)
	case got == nil:
		r.fail("%s is not set, want %s", what, encoded)
	case !jsonx.Equal(got, encoded):
		r.fail("%s is %s, want %s", what, got, encoded)
	}
}

// fail ends the test, and shows how the run got to where it is.
func (r *Run) fail(format string, args ...any) {
	r.t.Helper()
	message := fmt.Sprintf(format, args...)
	if r.run != nil {
		message += "\n" + r.describe()
	}
	r.t.Fatal(message)
}

func (r *Run) describe() string {
	state := r.State()
	lines := []string{"path:    " + formatPath(r.Path()), strings.TrimSpace("status:  " + string(state.Status) + " " + state.Message)}
	for _, wait := range state.WaitingOn {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("waiting: %s (%s) %s", wait.Node, wait.Kind, wait.Reason)))
	}
	return strings.Join(lines, "\n")
}

func formatPath(nodes []string) string { return strings.Join(nodes, " -> ") }
