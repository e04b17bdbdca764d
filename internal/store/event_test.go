package store

import (
	"reflect"
	"testing"
	"time"

	"github.com/stride/stride/flow"
)

func TestTheStoredFormOfEvents(t *testing.T) {
	at := time.UnixMilli(1_800_000_000_123).UTC()
	for want, event := range map[string]flow.Event{
		"mywpiwzf 3 superstep.started": {Seq: 7, At: at, Superstep: 3, Type: flow.SuperstepStarted},
		`mywpiwzf 0 node.late {"node":"a b","branch":2,"set":{"x":null},"value":null,"due":"2027-01-15T08:00:00.123Z"}`: {
			Seq: 7, At: at, Type: flow.NodeLate, Node: "a b", Branch: 2, Set: flow.Vars{"x": []byte("null")}, Value: []byte("null"), Due: &at,
		},
	} {
		entry, err := appendEvent(nil, &event)
		if err != nil || string(entry) != want {
			t.Errorf("encoded as %s, %v", entry, err)
		}
		var back flow.Event
		if err := decodeEvent(want, 7, &back); err != nil || !reflect.DeepEqual(back, event) {
			t.Errorf("decoded as %+v, %v", back, err)
		}
	}
}
