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

// eventEncoder is the working memory of encodeEvent, which is several times an entry.
type eventEncoder struct {
	rest  eventRest
	entry []byte
}

var eventEncoders = sync.Pool{New: func() any { return new(eventEncoder) }}

func encodeEvent(e *flow.Event) (_ []byte, err error) {
	w := eventEncoders.Get().(*eventEncoder)
	defer eventEncoders.Put(w)
	w.rest.Event = *e
	w.entry = strconv.AppendInt(w.entry[:0], e.At.UnixMilli(), 36)
	w.entry = strconv.AppendInt(append(w.entry, ' '), int64(e.Superstep), 10)
	w.entry = append(append(w.entry, ' '), e.Type...)
	w.entry, err = jsonx.Append(append(w.entry, ' '), &w.rest)
	return bytes.Clone(bytes.TrimSuffix(w.entry, []byte(" {}"))), err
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
