package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/test/outsider"
)

// purchase is one run, and what must become of it.
type purchase struct {
	number     int
	id, amount string
	verdict    flow.Verdict // empty for one that needs no manager
}

// mixedPurchases gives each an amount of its own. Two in five are large, and a
// quarter of those are to be rejected. 5000.00 and 5000.01 are among them.
func mixedPurchases(count int) []purchase {
	purchases := make([]purchase, count)
	for i := range purchases {
		p := purchase{number: i, id: fmt.Sprintf("po/%d", i), amount: fmt.Sprintf("%d.00", 5000-i)}
		if i%5 == 1 || i%5 == 2 {
			p.amount, p.verdict = fmt.Sprintf("%d.01", 4999+i), flow.Approve
		}
		if i%10 == 2 {
			p.verdict = flow.Reject
		}
		purchases[i] = p
	}
	return purchases
}

func (p purchase) input() json.RawMessage { return json.RawMessage(`{"amount": ` + p.amount + `}`) }

func (p purchase) start() string {
	return fmt.Sprintf(`{"workflow": "purchase", "id": %q, "input": %s}`, p.id, p.input())
}

func (p purchase) manager() string { return fmt.Sprintf("manager-%d", p.number%7) }
func (p purchase) comment() string { return "about " + p.id }

// way is a way to start a run.
type way int

const (
	byClient way = iota
	byHTTP
	byAsynq
	ways
)

// start starts a purchase, or repeats its start, and checks that it is told which.
func (f *fleet) start(p purchase, how way, isNew bool) error {
	switch how {
	case byClient:
		started, err := f.client.Start(f.t.Context(), "purchase", p.input(), client.WithID(p.id))
		if err == nil && started.Created != isNew {
			err = fmt.Errorf("created is %t", started.Created)
		}
		return err
	case byHTTP:
		want := map[bool]int{true: http.StatusCreated, false: http.StatusOK}[isNew]
		if reply := f.api.Post("/v1/runs", p.start()); reply.Status != want {
			return fmt.Errorf("start: status %d, want %d: %s", reply.Status, want, reply.Body)
		}
		return nil
	default:
		_, err := outsider.Start(f.t.Context(), f.asynq, []byte(p.start()))
		return err
	}
}

func (f *fleet) decide(p purchase, approval string) error {
	path := "/v1/approvals/" + url.PathEscape(approval) + "/" + string(p.verdict)
	reply := f.api.As(p.manager(), "managers").Post(path, fmt.Sprintf(`{"comment": %q}`, p.comment()))
	if reply.Status != http.StatusOK {
		return fmt.Errorf("%s: status %d: %s", path, reply.Status, reply.Body)
	}
	return nil
}

// outcome is what a test compares of a run that has ended.
type outcome struct {
	Status flow.Status
	Stage  string
	Vars   map[string]string
	Trail  []string
	Keys   int // idempotency keys that finance saw
}

func (p purchase) expected(key string) outcome {
	want := outcome{
		Status: flow.Completed, Stage: "paid", Keys: 1,
		Vars:  map[string]string{"amount": p.amount, "approved_by": `"system"`, "payment_id": fmt.Sprintf("%q", paymentID(key))},
		Trail: []string{"run.started", "completed check_amount"},
	}
	decided := []string{"requested manager", fmt.Sprintf("%s: %s at manager: %s", p.manager(), p.verdict, p.comment()), "completed manager"}
	switch p.verdict {
	case flow.Approve:
		want.Vars["approved_by"] = fmt.Sprintf("%q", p.manager())
		want.Trail = slices.Concat(want.Trail, decided, []string{"completed pay", "completed done", "run.ended"})
	case flow.Reject:
		want.Status, want.Stage, want.Keys, want.Vars = flow.Rejected, "refused", 0, map[string]string{"amount": p.amount}
		want.Trail = slices.Concat(want.Trail, decided, []string{"completed refused", "run.ended"})
	default:
		want.Trail = append(want.Trail, "completed auto_approve", "completed pay", "completed done", "run.ended")
	}
	return want
}

// check compares a run, its history and finance's books with what must be.
func (f *fleet) check(p purchase) error {
	run, err := f.client.Run(f.t.Context(), p.id)
	if err != nil {
		return err
	}
	keys := slices.Compact(f.finance.keys(p.amount))
	got := outcome{Status: run.Status, Stage: run.Stage, Vars: map[string]string{}, Keys: len(keys)}
	for name, value := range run.Vars {
		got.Vars[name] = string(value)
	}
	if got.Trail, err = f.trail(run); err != nil {
		return err
	}
	if want := p.expected(cmp.Or(keys...)); !reflect.DeepEqual(got, want) {
		return fmt.Errorf("\n got %+v\nwant %+v", got, want)
	}
	return nil
}

// trail leaves out the events that a crash may add, such as further attempts.
func (f *fleet) trail(run flow.Run) (trail []string, err error) {
	events, err := f.client.Events(f.t.Context(), run.ID, client.Paging{})
	if err != nil {
		return nil, err
	}
	if len(events.Items) != run.Seq {
		return nil, fmt.Errorf("%d events, and the run is at %d", len(events.Items), run.Seq)
	}
	for i, e := range events.Items {
		if e.Seq != i+1 || e.At.Before(run.StartedAt) {
			return nil, fmt.Errorf("event %d is %+v", i+1, e)
		}
		switch e.Type {
		case flow.RunStarted, flow.RunEnded, flow.IncidentRaised:
			trail = append(trail, string(e.Type))
		case flow.NodeCompleted:
			trail = append(trail, "completed "+e.Node)
		case flow.ApprovalRequested:
			trail = append(trail, "requested "+e.Node)
		case flow.ApprovalDecided:
			trail = append(trail, fmt.Sprintf("%s: %s at %s: %s", e.Actor, e.Decision, e.Node, e.Comment))
		}
	}
	return trail, nil
}
