package docs

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
)

// scenarios run the manual's definitions, by name.
var scenarios = map[string]func(*testing.T, *flow.Workflow){
	"purchase": func(t *testing.T, w *flow.Workflow) {
		run := flowtest.Start(t, w, flow.Values{"amount": 9000}, flowtest.Action("http").Returns(json.RawMessage(`{"body": {"id": "p1"}}`)))
		run.Approve("manager", flowtest.As("alice", "managers"))
		run.RequireVar("payment_id", "p1")
	},
	"order": func(t *testing.T, w *flow.Workflow) {
		run := flowtest.Start(t, w, json.RawMessage(`{"lines": [{"sku": "a", "count": 2}, {"sku": "b", "count": 1}]}`),
			flowtest.Action("http").Returns(json.RawMessage(`{"body": {"price": 0.1}}`)))
		run.Advance(2 * time.Hour)
		run.RequireOutput(flow.Values{"amount": 0.3})
	},
	"expense": func(t *testing.T, w *flow.Workflow) {
		run := flowtest.Start(t, w, flow.Values{"amount": 80, "manager": "alice"})
		run.RequireWaiting("review")
		run.Advance(30 * 24 * time.Hour)
		run.RequireStatus(flow.Rejected)
	},
	"payroll": func(t *testing.T, w *flow.Workflow) {
		flowtest.Start(t, w, flow.Values{"team": "all"}, flowtest.Action("payroll.run").Returns(nil)).RequireStatus(flow.Completed)
	},
}

func TestDefinitionsRun(t *testing.T) {
	each(t, "(?s)```yaml\n(.*?)```", func(page, source string) {
		w, err := flow.Parse([]byte(source))
		if err != nil {
			t.Errorf("%s: %v", page, err)
		} else if scenario := scenarios[w.Name()]; scenario == nil {
			t.Errorf("%s: no scenario runs %q", page, w.Name())
		} else {
			t.Run(page, func(t *testing.T) { scenario(t, w) })
		}
	})
}
