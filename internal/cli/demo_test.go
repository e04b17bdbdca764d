package cli

import (
	"context"
	"fmt"
	"testing"

	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/flow"
)

func TestDemoFailsOnAWrongEnding(t *testing.T) {
	paid := purchase.Payment{ID: "pay_1", Amount: "9000"}
	for name, c := range map[string]struct {
		status   flow.Status
		approver string
		payments []purchase.Payment
	}{
		"right":          {flow.Completed, "alice", []purchase.Payment{paid}},
		"rejected":       {flow.Rejected, "alice", []purchase.Payment{paid}},
		"other approver": {flow.Completed, "system", []purchase.Payment{paid}},
		"unpaid":         {flow.Completed, "alice", nil},
		"paid twice":     {flow.Completed, "alice", []purchase.Payment{paid, paid}},
		"other amount":   {flow.Completed, "alice", []purchase.Payment{{ID: "pay_1", Amount: "90"}}},
	} {
		run := flow.Run{Vars: flow.Vars{"approved_by": []byte(`"` + c.approver + `"`), "payment_id": []byte(`"pay_1"`)}}
		run.Status = c.status
		if err := checkPurchase(&run, "9000", "alice", c.payments, 1); (err == nil) != (name == "right") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The embedded Redis has another Lua, with a small stack.
func TestTheDemosRedisTakesAnApprovalForAHundredPeople(t *testing.T) {
	people := `${lists.range(100).map(n, "user:p" + string(n))}`
	workflow, err := flow.Parse(fmt.Appendf(nil, `{name: many, start: a, nodes: {a: {type: approval, assignees: %q, cc: %[1]q}}}`, people))
	must(t, err)
	d := &demo{terminal: &terminal{errors: t.Output()}}
	must(t, d.withThrowawayStack(t.Context(), anyLoopbackPort, func(ctx context.Context, api *remote) error {
		_, err := publish(ctx, api, workflow)
		must(t, err)
		_, err = post[flow.Run](ctx, api, route(nil, "runs"), startRequest{Workflow: "many", ID: "r"})
		must(t, err)
		_, _, err = awaitRest(ctx, api, "r")
		must(t, err)
		inbox, err := get[flow.Page[flow.ApprovalTask]](ctx, api.as("p99"), route(nil, "approvals"))
		if len(inbox.value.Items) != 1 {
			t.Errorf("the last one's inbox is %s", inbox.raw)
		}
		return err
	}))
}
