package flow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

type Audit struct {
	By string `json:"by"`
	*Audit
}

type stamp struct{ Seal string }

type line struct {
	SKU string `json:"sku"`
}

// money has other fields in JSON than in Go.
type money struct{ Cents int }

func (money) MarshalJSON() ([]byte, error) { return []byte(`{"euros": 1}`), nil }
func (*money) UnmarshalJSON([]byte) error  { return nil }

type invoice struct {
	*Audit
	stamp
	ID     string          `json:"id,omitempty"`
	Secret string          `json:"-"`
	Lines  []line          `json:"lines"`
	ByName map[string]line `json:"by_name"`
	First  *line           `json:"first"`
	Extra  any             `json:"extra"`
	Raw    json.RawMessage `json:"raw"`
	Total  money           `json:"total"`
	At     time.Time       `json:"at"`
}

var bill = tasks.Define[invoice, invoice]("bill")

func billing(node flow.Action) (*flow.Workflow, error) {
	if node.Next == nil {
		node.Next = flow.To("done")
	}
	return flow.New("w").Node("bill", flow.Call(bill, node)).Node("done", flow.End{}).Build()
}

func reading(expression string) flow.Action {
	return flow.Action{Set: flow.Values{"x": "${" + expression + "}"}}
}

func TestCallAcceptsWhatRuns(t *testing.T) {
	biller := bill.Handle(func(context.Context, invoice) (invoice, error) {
		return invoice{
			Audit: &Audit{By: "ann"}, ID: "1", Lines: []line{{"a"}}, ByName: map[string]line{"a": {"a"}}, First: &line{"a"},
			Extra: flow.Values{"deep": 1}, Raw: json.RawMessage(`{"deep": 1}`),
		}, nil
	})
	nodes := []flow.Action{
		{Action: "bill"},
		{With: "${wide}"},
		{With: flow.Values{"ID": "1", "by": "ann", "seal": "s", "first": "${wide}", "extra": flow.Values{"a": 1}, "total": flow.Values{"euros": 1}}},
		{With: invoice{Lines: []line{{"a"}}, ByName: map[string]line{"any": {"a"}}}},
		{Next: flow.Route{{When: "has(result.old)", To: "done", Set: flow.Values{"x": "${result.old}"}}, flow.Otherwise("done")}},
		{Set: flow.Values{"old": "${has(result.old)}"}, Next: flow.If("old && result.old", "done", "done")},
	}
	for _, expression := range []string{
		"result", "result.id", "result['id']", "result.by", "result.Seal", "result.first.sku", "result.at.size()",
		"result.lines[0].sku", "result.lines[size(result.lines) - 1].sku", "result.lines.map(result, result.sku)",
		"result.by_name.a.sku", "result[key]", "result.extra.deep", "result.raw.deep", "result.total.euros",
		"has(result.old)", "has(result.old) ? result.old.id : 0", "result.?old.id.orValue(0)", "result[?'old'].orValue(0)",
		"'old' in result ? result.old : 0", "key + 's' in result ? result.ids : 0", "wide.result.other",
	} {
		nodes = append(nodes, reading(expression))
	}
	for _, node := range nodes {
		w, err := billing(node)
		if err != nil {
			t.Errorf("%+v: %v", node, err)
			continue
		}
		bound, err := inproc.Bind(w, inproc.Config{Actions: []tasks.Handler{biller}})
		if err != nil {
			t.Fatal(err)
		}
		run, err := inproc.OffThread.Run(t.Context(), bound, json.RawMessage(`{"key": "id", "wide": {"result": {"other": 1}}}`))
		if err != nil {
			t.Fatal(err)
		}
		if state := run.State(); state.Status != flow.Completed {
			t.Errorf("%+v: %s, %+v", node, state.Status, state.Incidents)
		}
		run.Close()
	}
}

func TestCallRefusesWhatTheTypesLack(t *testing.T) {
	const lacks = " is no field of flow_test.invoice"
	for want, node := range map[string]flow.Action{
		`set.x: result.ID` + lacks + ` (did you mean "id"?)`:                                                         reading("result.ID"),
		`set.x: result.frist` + lacks + ` (did you mean "first"?)`:                                                   reading("result['frist'].sku"),
		`set.x: result.lines[].skew` + lacks + ` (did you mean "sku"?)`:                                              reading("result.lines[0].skew + result.lines[1].skew"),
		`set.x: result.by_name.a.SKU` + lacks + ` (did you mean "sku"?)`:                                             reading("result.by_name.a.SKU"),
		`set.x: result.lines.sku` + lacks:                                                                            reading("result.lines.sku"),
		`set.x: result.id.value` + lacks:                                                                             reading("result.id.value"),
		`set.x: result.Id` + lacks + ` (did you mean "id"?)`:                                                         reading("has(result.id) ? result.Id : ''"),
		`set.x: result.Secret` + lacks + ` (want one of Seal, at, by, by_name, extra, first, id, lines, raw, total)`: reading("result.Secret"),
		`set.b: result.By` + lacks + ` (did you mean "by"?)`:                                                         {Set: flow.Values{"a": "${has(result.old)}", "b": []string{"by ${result.By}"}}},
		`next: result.totl` + lacks + ` (did you mean "total"?)`:                                                     {Next: flow.If("result.totl > 1", "done", "done")},
		`compensate.with: result.ID` + lacks + ` (did you mean "id"?)`:                                               {Compensate: &flow.Compensation{Action: "void", With: "${result.ID}"}},
		`with: "frist"` + lacks + ` (did you mean "first"?)`:                                                         {With: flow.Values{"frist": flow.Values{"sku": "a"}}},
		`with: "Lines.sk"` + lacks + ` (did you mean "sku"?)`:                                                        {With: flow.Values{"Lines": []flow.Values{{"sk": "a"}, {"sk": "b", "sku": "b"}}}},
		`action: it is "pay", but Call is given "bill": leave the field empty`:                                       {Action: "pay"},
	} {
		if _, err := billing(node); !errors.Is(err, flow.ErrInvalid) || err.Error() != `node "bill": `+want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestCallChecksAConditionsFunc(t *testing.T) {
	inStock := tasks.DefineCondition[line]("in_stock")
	build := func(action flow.TypedAction, key string) (*flow.Workflow, error) {
		check := flow.Condition{With: flow.Values{key: "a"}, Next: flow.If("result", "done", "done")}
		return flow.New("w").Node("check", flow.Call(action, check)).Node("done", flow.End{}).Build()
	}
	if w, err := build(inStock, "sku"); err != nil || !strings.Contains(string(w.Definition()), `"func":"in_stock"`) {
		t.Errorf("a condition gave %v, or lacks its func", err)
	}
	if _, err := build(inStock, "sk"); !strings.Contains(fmt.Sprint(err), `did you mean "sku"`) {
		t.Errorf("a misspelt key gave %v", err)
	}
	for _, action := range []flow.TypedAction{nil, tasks.Action[line, bool]{}} {
		if _, err := build(action, "sku"); !errors.Is(err, flow.ErrInvalid) {
			t.Errorf("the action %#v gave %v", action, err)
		}
	}
}

func TestCallLeavesTheResultOfACallbackOpen(t *testing.T) {
	later := tasks.Define[line, struct{}]("later")
	if _, err := flow.New("w").Node("a", flow.Call(later, reading("result.id"))).Build(); err != nil {
		t.Error(err)
	}
}
