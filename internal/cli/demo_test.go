package cli

import (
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
