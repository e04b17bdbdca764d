// Package order tests an order that ships each parcel in a child workflow.
package order

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

var twoParcels = json.RawMessage(`{"parcels": [{"kg": 1}, {"kg": 2.5}]}`)

func parse(t *testing.T, file string) *flow.Workflow { return stridetest.Must(flow.ParseFile(file))(t) }

func start(t *testing.T, input json.RawMessage) *flowtest.Run {
	return flowtest.Start(t, parse(t, "order.yaml"), input, flowtest.Children(parse(t, "shipment.yaml")))
}

func TestDeliveryCompletesTheOrder(t *testing.T) {
	order := start(t, json.RawMessage(`{"parcels": [{"kg": 1}]}`))
	shipment := order.Child("ship")
	order.Advance(13 * 24 * time.Hour)
	shipment.RequireWaiting("in_transit")
	shipment.Signal("delivered", map[string]string{"by": "dora"})
	order.RequireOutput(json.RawMessage(`{"postage": 4.7, "signed_by": ["dora"]}`))
}

func TestLostParcelFailsTheOrder(t *testing.T) {
	order := start(t, twoParcels)
	order.Child("ship").Signal("delivered", map[string]string{"by": "dora"})
	order.Advance(14 * 24 * time.Hour)
	order.RequireStatus(flow.Failed)
	order.RequireVar("why", "a parcel was lost")
}

func TestRefusedParcelCancelsTheOthers(t *testing.T) {
	order := start(t, json.RawMessage(`{"parcels": [{"kg": 31}, {"kg": 1}]}`))
	order.RequireVar("why", "a parcel of 31 kg is too heavy")
	order.Child("ship").RequireStatus(flow.Cancelled)
}

func TestOnRedis(t *testing.T) {
	fleet := stridetest.Running(t)
	fleet.Define(string(parse(t, "shipment.yaml").Source()))
	id := fleet.Begin(fleet.Define(string(parse(t, "order.yaml").Source())), twoParcels)
	shipments := fleet.Until(id, "both shipments", func(order flow.Run) bool { return len(order.Children) == 2 }).Children
	for i, name := range []string{"dora", "emil"} {
		if err := fleet.Signal(t.Context(), shipments[i], "delivered", client.Signalling{Body: map[string]string{"by": name}}); err != nil {
			t.Fatal(err)
		}
	}
	const want = `{"postage":9.7,"signed_by":["dora","emil"]}`
	if order := stridetest.Must(fleet.Result(fleet.Context(), id))(t); string(order.Output) != want {
		t.Errorf("%s, with %s", order.Status, order.Output)
	}
}
