// Package tiered tests a purchase that needs more signatures as it gets dearer.
package tiered

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

type object = map[string]any

var (
	manager = flowtest.As("mia", "managers")
	lawyer  = flowtest.As("lea", "legal")
	cfo     = flow.Decision{Actor: flow.Actor{Name: "cfo"}, Data: object{"account": "4400"}}
)

const receipt = `{"payment":"8000 from 4400","signed_by":"sam"}`

type payment struct {
	Amount  json.Number `json:"amount"`
	Account string      `json:"account"`
}

func bank(payments *atomic.Int32) tasks.Handler {
	return tasks.Define[payment, object]("bank.pay").Handle(func(_ context.Context, p payment) (object, error) {
		payments.Add(1)
		return object{"id": fmt.Sprintf("%s from %s", p.Amount, p.Account)}, nil
	})
}

func parse(t *testing.T) *flow.Workflow { return stridetest.Must(flow.ParseFile("tiered.yaml"))(t) }

func start(t *testing.T, amount int) *flowtest.Run {
	return flowtest.Start(t, parse(t), object{"item": "A server", "amount": amount},
		flowtest.Starter("sam"), flowtest.Handlers(bank(new(atomic.Int32))))
}

func TestASmallPurchaseNeedsOnlyAManager(t *testing.T) {
	run := start(t, 300)
	run.Approve("manager", manager)
	run.RequirePath("manager", "pay", "delivery")
	run.RequireVar("payment", "300 from petty")
}

func TestALargePurchase(t *testing.T) {
	run := start(t, 9000)
	run.Approve("manager", manager)
	run.RequireWaiting("finance", "legal")

	run.Decide("legal", flow.Return, lawyer)
	run.RequireNotified(flow.NotifyReturned, "user:sam")
	run.Resubmit(object{"amount": 8000})
	run.Approve("manager", manager)
	run.Approve("legal", lawyer)

	run.RequireInbox(cfo)
	run.Advance(48 * time.Hour)
	run.RequireAssignees("finance", "group:finance", "user:cfo")
	run.Approve("finance", cfo)

	run.Signal("delivered", object{"by": "sam"})
	run.RequireOutput(json.RawMessage(receipt))
}

// Here people hear of each approval from the webhook, and decide the moment they do.
func TestALargePurchaseOnRedis(t *testing.T) {
	heard := make(chan flow.Notification, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n flow.Notification
		if json.NewDecoder(r.Body).Decode(&n) == nil {
			heard <- n
		}
	}))
	t.Cleanup(hook.Close)
	var payments atomic.Int32
	fleet := stridetest.New(t)
	fleet.AddScheduler()
	fleet.AddWorker(worker.Config{
		Actions:  []tasks.Handler{bank(&payments)},
		Channels: map[string]worker.Channel{"approvals": {URL: hook.URL, Secret: "the secret of this example"}},
	})
	ctx, must := fleet.Context(), func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var unread []flow.Notification
	decide := func(to string, verdict flow.Verdict, d flow.Decision) {
		t.Helper()
		i := -1
		redistest.Eventually(t, to+" is asked", func() bool {
			for len(heard) > 0 {
				unread = append(unread, <-heard)
			}
			i = slices.IndexFunc(unread, func(n flow.Notification) bool { return slices.Contains(n.To, to) })
			return i >= 0
		})
		must(fleet.Decide(ctx, unread[i].Approval, verdict, d))
		unread = slices.Delete(unread, i, i+1)
	}

	input := object{"item": "A server", "amount": 9000}
	id := stridetest.Must(fleet.Start(ctx, fleet.Define(string(parse(t).Source())), input, client.WithStarter("sam")))(t).ID
	decide("group:managers", flow.Approve, manager)
	decide("group:legal", flow.Return, lawyer)
	_, err := fleet.Resubmit(ctx, id, client.Resubmitting{Actor: flow.Actor{Name: "sam"}, Input: object{"amount": 8000, "patience": "50ms"}})
	must(err)
	decide("group:managers", flow.Approve, manager)
	decide("group:legal", flow.Approve, lawyer)
	decide("user:cfo", flow.Approve, cfo)
	must(fleet.Signal(ctx, id, "delivered", client.Signalling{Body: object{"by": "sam"}}))

	if run := stridetest.Must(fleet.Result(ctx, id))(t); string(run.Output) != receipt || payments.Load() != 1 {
		t.Errorf("%s with %s, after %d payments", run.Status, run.Output, payments.Load())
	}
}
