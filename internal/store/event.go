package store

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"sync"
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

var spareRests = sync.Pool{New: func() any { return new(eventRest) }}

func appendEvent(out []byte, e *flow.Event) ([]byte, error) {
	rest := spareRests.Get().(*eventRest)
	defer spareRests.Put(rest)
	rest.Event = *e
	out = strconv.AppendInt(out, e.At.UnixMilli(), 36)
	out = strconv.AppendInt(append(out, ' '), int64(e.Superstep), 10)
	out = append(append(out, ' '), e.Type...)
	out, err := jsonx.Append(append(out, ' '), rest)
	return bytes.TrimSuffix(out, []byte(" {}")), err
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
