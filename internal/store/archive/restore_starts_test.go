package archive_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestARestoredRedisTakesNoStartOrDecisionUntilItIsChecked(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(order)
	r.scheduler(r.archiving())
	r.settle("order", "asking", nil)
	approval := r.approval("asking")
	r.backUp()()
	_, start := r.Start(r.Context(), "quick", nil)
	for _, err := range []error{start, r.approve(approval, "bob")} {
		if err == nil || !strings.Contains(err.Error(), "may have been restored") {
			t.Errorf("got %v", err)
		}
	}
}

// payer pays what each signal says, in a child.
const payer = `{name: payer, start: hear, nodes: {hear: {type: signal, signal: go, set: {cents: "${result}"}, next: child},
  child: {type: workflow, workflow: bill, with: {cents: "${cents}"}, set: {key: "${result.key}"}, next: hear, on_error: hear}}}`

func (r *rig) definePayer() {
	r.Define(`{name: bill, start: pay, nodes: {pay: {type: action, action: pay, set: {key: "${result}"}}}}`)
	r.Define(payer)
	r.addWorker()
}

func (r *rig) askToPay(run, cents string) {
	r.t.Helper()
	r.is(r.Signal(r.Context(), run, "go", client.Signalling{Body: json.RawMessage(cents)}), nil)
}

func TestARestoredParentDoesNotRunAnArchivedChildAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.definePayer()
	r.scheduler(r.archiving())
	r.settle("payer", "same", nil)
	r.settle("payer", "other", nil)
	restore := r.backUp()
	for _, id := range []string{"same", "other"} {
		r.askToPay(id, "100")
		r.awaitArchived(id + "~c1")
	}
	before := r.histories("same~c1", "other~c1")

	restore()
	r.scheduler(r.archiving())
	r.askToPay("same", "100")
	r.askToPay("other", "900")
	paid := func(run flow.Run) bool { return run.Vars["key"] != nil }
	r.Until("same", "the child's result", paid)
	blocked := r.Until("other", "an incident", func(run flow.Run) bool { return run.Status == flow.Blocked })
	if r.payments.Load() != 2 || !strings.Contains(blocked.Incidents[0].Message, "other~c1") {
		t.Errorf("after %d payments: %+v", r.payments.Load(), blocked.Incidents)
	}
	stridetest.Must(r.Retry(r.Context(), "other", client.Retrying{}))(t)
	r.Until("other", "a new child's result", paid)
	if after := r.histories("same~c1", "other~c1"); after != before {
		t.Errorf("the histories are\n%s\nand were\n%s", after, before)
	}
}

func TestAReusedIDGetsNoChildOfItsEarlierRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.definePayer()
	r.scheduler(r.archiving())
	r.settle("payer", "p", nil)
	r.askToPay("p", "100")
	r.awaitArchived("p~c1")
	stridetest.Must(r.Cancel(r.Context(), "p", client.Cancellation{}))(t)
	r.awaitArchived("p")
	r.exec("UPDATE stride_runs SET ended = 0 WHERE id = $1", []byte("p")) // as when a child outlasts its parent
	stridetest.Must(r.store().Archive.Expire(r.Context(), time.Hour))(t)

	r.settle("payer", "p", nil)
	r.askToPay("p", "100")
	if r.Until("p", "the child's result", func(run flow.Run) bool { return run.Vars["key"] != nil }); r.payments.Load() != 2 {
		t.Errorf("%d payments", r.payments.Load())
	}
}
