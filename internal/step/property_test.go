package step_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/testkit/randflow"
)

// nudge gives a run one random input of those that it can take.
func (d *driver) nudge(r *rand.Rand, hostile bool) {
	var choices []func()
	if len(d.tasks)+len(d.mail) > 0 || d.open().HasWork() {
		choices = append(choices, func() {
			r.Shuffle(len(d.tasks), func(i, j int) { d.tasks[i], d.tasks[j] = d.tasks[j], d.tasks[i] })
			if len(d.tasks) > 0 && r.IntN(10) == 0 {
				lost := d.tasks[0]
				d.tasks = d.tasks[1:]
				d.must(step.Reports{{TaskID: lost.TaskID, Lost: true}})
				return
			}
			d.report(min(len(d.tasks), 1+r.IntN(4)))
		})
	}
	for _, wait := range d.run().WaitingOn {
		switch wait.Kind {
		case flow.WaitApproval:
			_, seq, _ := step.SplitApprovalID(wait.ID)
			decide := step.Decide{Approval: seq, Verdict: flow.Approve, Who: step.Who{Actor: flow.Actor{Name: randflow.Approver}}}
			if hostile && r.IntN(20) == 0 {
				decide.Verdict = flow.Reject
			}
			choices = append(choices, func() { d.must(decide) })
		case flow.WaitIncident:
			choices = append(choices, func() { d.must(step.Retry{Incident: wait.ID, Vars: flow.Vars{"mended": []byte("7")}}) },
				func() {
					if _, err := d.step(step.Skip{Incident: wait.ID}); err != nil && !errors.Is(err, flow.ErrConflict) {
						d.tb.Fatal(err)
					}
				})
		}
	}
	switch {
	case len(choices) == 0:
		d.tb.Fatalf("the run is stranded: %+v\n%s", d.run(), d.graph.Definition)
	case hostile && r.IntN(200) == 0 && d.open().Closing == nil:
		d.must(step.Cancel{Actor: "sam"})
	default:
		choices[r.IntN(len(choices))]()
	}
}

func TestReplayGivesTheStoredState(t *testing.T) {
	seen, outgrew := map[flow.EventType]bool{}, map[bool]int{}
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := graph.Of(randflow.New(seed, randflow.Options{Races: true, Faults: true}))
		d := startPacked(t, g, fmt.Sprintf(`{"n":%d}`, seed), seed%2 == 0)
		// A skipped node leaves nulls that block later nodes for good.
		for steps := 0; !d.run().Status.Final(); steps++ {
			if d.nudge(r, true); steps%25 == 0 {
				d.requireReplay()
			}
			if steps == 150 && !d.run().Status.Final() && d.open().Closing == nil {
				d.must(step.Cancel{})
			}
		}
		d.requireReplay()
		if len(d.tasks) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(d.lists)), isForOpenApprovals) {
			t.Fatalf("seed %d: the ended run left tasks %v and list entries %v", seed, d.tasks, d.lists)
		}
		for field := range d.records {
			if field[0] == 'p' || field[0] == 'v' && !strings.HasPrefix(field, "v0:") {
				t.Fatalf("seed %d: the ended run left record %s", seed, field)
			}
		}
		d.requireCompensation()
		for _, e := range d.events {
			seen[e.Type] = true
		}
		if d.packs {
			outgrew[len(d.records) > 1]++
		}
	}
	if outgrew[true] < 5 || outgrew[false] < 5 {
		t.Errorf("of the runs that began packed, %d were spread and %d were not", outgrew[true], outgrew[false])
	}
	for _, want := range []flow.EventType{
		flow.BranchLeft, flow.BranchesJoined, flow.NodeCancelled, flow.NodeFailed, flow.NodeRequeued,
		flow.NodeSkipped, flow.ApprovalDecided, flow.ApprovalClosed, flow.IncidentRetried,
		flow.CompensationSettled, flow.CompensationCompleted, flow.RunClosing,
	} {
		if !seen[want] {
			t.Errorf("no random run had a %s event", want)
		}
	}
}

func TestTimingChangesNeitherResultsNorKeys(t *testing.T) {
	for seed := range uint64(40) {
		g := graph.Of(randflow.New(seed, randflow.Options{}))
		var outputs [2][]byte
		var calls [2]map[string]string
		for i := range outputs {
			r := rand.New(rand.NewPCG(seed, uint64(i)))
			d := start(t, g, fmt.Sprintf(`{"n":%d}`, seed))
			for calls[i] = (map[string]string{}); !d.run().Status.Final(); d.nudge(r, false) {
				for _, task := range d.tasks {
					if task.Call != nil {
						calls[i][task.Call.Key] = string(task.Call.With)
					}
				}
			}
			outputs[i] = d.run().Output
		}
		if !jsonx.Equal(outputs[0], outputs[1]) || fmt.Sprint(calls[0]) != fmt.Sprint(calls[1]) {
			t.Fatalf("seed %d: outputs %s, calls %v\n%s", seed, outputs, calls, g.Definition)
		}
	}
}

func isForOpenApprovals(l step.Listing) bool {
	return l.List == step.OpenApprovals || strings.HasPrefix(l.List, step.Inbox(""))
}

// requireCompensation checks that a run which did not complete has undone each
// call that had its effect, once, and those of its main path in reverse.
func (d *driver) requireCompensation() {
	owed := map[string]int{}
	var mainCalls, undone []string
	for _, e := range d.events {
		switch {
		case e.Type == flow.CompensationArmed, e.Type == flow.CompensationSettled && e.Value != nil:
			if owed[e.Node]++; e.Type == flow.CompensationArmed && e.Branch == 0 {
				mainCalls = append(mainCalls, e.Node)
			}
		case e.Type == flow.CompensationCompleted, e.Type == flow.CompensationSkipped:
			if owed[e.Node]--; slices.Contains(mainCalls, e.Node) {
				undone = append(undone, e.Node)
			}
		}
	}
	if d.run().Status == flow.Completed {
		mainCalls = nil
	}
	slices.Reverse(mainCalls)
	for node, count := range owed {
		if count < 0 || count > 0 && d.run().Status != flow.Completed {
			d.tb.Fatalf("%s is owed %d compensations in %s", node, count, d.graph.Definition)
		}
	}
	if !slices.Equal(mainCalls, undone) {
		d.tb.Fatalf("want %v undone, got %v in %s", mainCalls, undone, d.graph.Definition)
	}
}
