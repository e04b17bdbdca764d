package tasks_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

type audit struct{ By string }

// brittle has a decoder that takes only a whole value.
type brittle struct{}

func (*brittle) UnmarshalJSON(data []byte) error {
	if !strings.Contains(string(data), "1") {
		panic("not whole")
	}
	return nil
}

type payment struct {
	audit
	Cents int `json:"cents"`
	Card  *struct{ Number string }
	Lines []struct{ SKU string }
	Meta  map[string]any
	At    time.Time
	Own   brittle
}

func TestAWrittenKeyMustBeAFieldOfTheInput(t *testing.T) {
	pay := tasks.Define[payment, int]("pay").Handle(func(_ context.Context, in payment) (int, error) { return in.Cents, nil })
	for with, unknown := range map[string]string{
		`{cents: 1, by: x, CARD: {number: "4"}, lines: [{sku: a}], meta: {any: {thing: 1}}, at: "2027-01-01T00:00:00Z", own: {a: 1}}`: "",
		`"${wide}"`:                           "",
		`{card: "${wide}"}`:                   "",
		`{lines: ["${wide}"]}`:                "",
		`{cnets: 1}`:                          "cnets",
		`{own: {a: 1}, zents: 1}`:             "zents",
		`{card: {nmuber: "4"}}`:               "card.nmuber",
		`{lines: [{sku: a}, {sku: b, n: 2}]}`: "lines.n",
	} {
		w, err := flow.Parse([]byte(`{name: w, start: a, nodes: {a: {type: action, action: pay, with: ` + with + `}}}`))
		if err != nil {
			t.Fatal(err)
		}
		bound, err := inproc.Bind(w, inproc.Config{Actions: []tasks.Handler{pay}})
		if err != nil {
			t.Fatal(err)
		}
		handle, err := inproc.OffThread.Run(t.Context(), bound, map[string]any{"wide": map[string]any{"cents": 1, "more": true}})
		if err != nil {
			t.Fatal(err)
		}
		switch run := handle.State(); {
		case unknown == "" && run.Status != flow.Completed:
			t.Errorf("%s: %s, %+v", with, run.Status, run.WaitingOn)
		case unknown != "" && (run.Status != flow.Blocked || !strings.Contains(run.WaitingOn[0].Reason, `writes "`+unknown+`"`)):
			t.Errorf("%s: %s, %+v; want an incident that names %s", with, run.Status, run.WaitingOn, unknown)
		}
		handle.Close()
	}
}
