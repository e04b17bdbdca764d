package store

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// An event is stored as "<Unix milliseconds in base 36> <superstep> <type>" and,
// if it has more, a space and the rest as JSON. That halves a history, which is
// most of what a run keeps in Redis.

// eventRest hides from JSON the fields that go before it, and the seq, which is
// the event's place in the list.
type eventRest struct {
	Seq        bool `json:"seq,omitempty"`
	At         bool `json:"at,omitempty"`
	Superstep  bool `json:"superstep,omitempty"`
	Type       bool `json:"type,omitempty"`
	flow.Event      // not a pointer, through which the encoder ignores omitempty
}

func encodeEvent(e *flow.Event) ([]byte, error) {
	rest, err := jsonx.Marshal(&eventRest{Event: *e})
	entry := strconv.AppendInt(make([]byte, 0, 20+len(e.Type)+len(rest)), e.At.UnixMilli(), 36)
	entry = strconv.AppendInt(append(entry, ' '), int64(e.Superstep), 10)
	entry = append(append(entry, ' '), e.Type...)
	if len(rest) > len("{}") {
		entry = append(append(entry, ' '), rest...)
	}
	return entry, err
}

func decodeEvent(entry string, seq int, into *flow.Event) error {
	at, entry, _ := strings.Cut(entry, " ")
	superstep, entry, _ := strings.Cut(entry, " ")
	kind, rest, hasRest := strings.Cut(entry, " ")
	millis, badTime := strconv.ParseInt(at, 36, 64)
	number, badSuperstep := strconv.Atoi(superstep)
	*into = flow.Event{Seq: seq, At: time.UnixMilli(millis).UTC(), Superstep: number, Type: flow.EventType(kind)}
	if err := errors.Join(badTime, badSuperstep); err != nil || !hasRest {
		return err
	}
	return jsonx.Unmarshal([]byte(rest), into)
}
