package step_test

import (
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

func TestAParentRecordsWhoWithdrewItsChild(t *testing.T) {
	parent := start(t, parse(t, `{name: order, start: a, nodes: {a: {type: workflow, workflow: signing}}}`), "{}")
	g, child := parse(t, `{name: signing, start: a, nodes: {a: {type: approval, assignees: ["user:ann"]}}}`), &step.State{}
	if _, err := step.Step(g, child, parent.tasks[0].StartChild(), parent.now); err != nil {
		t.Fatal(err)
	}
	plan, err := step.Step(g, child, step.Withdraw{Actor: flow.Actor{Name: "sam"}, Comment: "not needed"}, parent.now)
	if err != nil {
		t.Fatal(err)
	}
	var mailed step.Report
	if stored, err := jsonx.Marshal(plan.Mail[0].Report); err != nil || jsonx.Unmarshal(stored, &mailed) != nil {
		t.Fatalf("%s: %v", stored, err)
	}
	events := parent.must(step.Reports{mailed}).Events
	if end := events[len(events)-1]; end.Status != flow.Cancelled || end.Actor != "sam" || end.Comment != "not needed" {
		t.Errorf("%+v", end)
	}
}
