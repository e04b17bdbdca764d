package step

import (
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

func TestInputOfAResubmissionThatListsNoNames(t *testing.T) {
	var in inputs
	for _, e := range []flow.Event{
		{Seq: 1, Type: flow.RunStarted, Set: flow.Vars{"amount": []byte("900"), "employee": []byte(`"ann"`)}},
		{Seq: 2, Type: flow.NodeCompleted, Set: flow.Vars{"employee": []byte(`{"pay":1}`), "unit": []byte(`"EUR"`)}},
		{Seq: 3, Type: flow.RunResubmitted, Set: flow.Vars{"amount": []byte("500"), "employee": []byte(`{"pay":1}`), "unit": []byte(`"EUR"`)}},
	} {
		in.take(&e)
	}
	if got, want := string(jsonx.Object(in.at(3).vars)), `{"amount":500,"employee":"ann","unit":"EUR"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
