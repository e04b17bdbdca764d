package inproc

import (
	"slices"
	"time"

	"github.com/stride/stride/flow"
)

// history holds a run's events in a quarter of their size. Most use only a few
// of an Event's fields, and memory is most of what a run costs.
type history struct {
	entries []entry
	opened  int // the seq of the last superstep's first event
}

type entry struct {
	at                int64 // Unix milliseconds
	superstep, branch int32
	eventType         flow.EventType
	node, to          string
	set               flow.Vars
	whole             *flow.Event // of an event that has more than this
}

// isPlain reports whether an entry can hold all of the event.
func isPlain(e *flow.Event) bool {
	return e.Attempt == 0 && e.Bytes == 0 && e.ID == "" && e.Name == "" && e.Actor == "" && e.Decision == "" &&
		e.Comment == "" && e.Stage == "" && e.Status == "" && e.Message == "" && e.Value == nil &&
		e.Error == nil && e.Due == nil && e.Run == nil && e.Fork == nil && e.Approval == nil && e.Change == nil
}

const shortHistory = 16

func (h *history) add(events []flow.Event) {
	if len(h.entries)+len(events) > cap(h.entries) {
		h.entries = slices.Grow(h.entries, max(len(h.entries), len(events), shortHistory))
	}
	for i := range events {
		e := &events[i]
		if e.Type == flow.SuperstepStarted {
			h.opened = e.Seq
		}
		if isPlain(e) {
			h.entries = append(h.entries, entry{e.At.UnixMilli(), int32(e.Superstep), int32(e.Branch), e.Type, e.Node, e.To, e.Set, nil})
		} else {
			h.entries = append(h.entries, entry{whole: new(*e)})
		}
	}
}

func (h *history) event(seq int) flow.Event {
	e := &h.entries[seq-1]
	if e.whole != nil {
		return *e.whole
	}
	return flow.Event{
		Seq: seq, At: time.UnixMilli(e.at).UTC(), Superstep: int(e.superstep), Type: e.eventType,
		Node: e.node, Branch: int(e.branch), To: e.to, Set: e.set,
	}
}

// since returns the events that follow a seq.
func (h *history) since(seq int) []flow.Event {
	events := make([]flow.Event, len(h.entries)-seq)
	for i := range events {
		events[i] = h.event(seq + i + 1)
	}
	return events
}
