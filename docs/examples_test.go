package docs

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/internal/testkit/manualtest"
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
	for page, source := range manualtest.Cover(t, manualtest.AnyPage, "yaml").All() {
		w, err := flow.Parse([]byte(source))
		if err != nil {
			t.Errorf("%s: %v", page, err)
		} else if scenario := scenarios[w.Name()]; scenario == nil {
			t.Errorf("%s: no scenario runs %q", page, w.Name())
		} else {
			t.Run(page, func(t *testing.T) { scenario(t, w) })
		}
	}
}

func TestGoIsQuotedFromCodeThatTestsRun(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	tested := squeeze(goCode(t, func(path string) bool {
		return strings.HasPrefix(path, "examples/") || strings.HasPrefix(path, "test/") || isTest(path)
	}))
	for page, snippet := range manualtest.Cover(t, manualtest.AnyPage, "go").All() {
		if !strings.Contains(tested, squeeze(snippet)) {
			t.Errorf("%s: no example or test holds\n%s", page, snippet)
		}
	}
}
