package inproc

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// history holds a run's events, most in a tenth of their size. They use only a
// few of an Event's fields, and memory is most of what a run costs.
type history struct {
	graph   *graph.Graph
	entries []entry
	opened  int // the seq of the last superstep's first event
}

type entry struct {
	at                int64 // Unix milliseconds
	superstep, branch int32
	node, to          nodeNumber
	eventType         uint8    // its place in commonTypes
	more              *details // nil for most
}

// details are the fields that the rest of a usual run's events have.
type details struct {
	set          flow.Vars
	run          *flow.Origin
	value        json.RawMessage
	status       flow.Status
	stage, actor string

	whole *flow.Event // alone, for an event that has still more
}

var commonTypes = []flow.EventType{
	flow.NodeStarted, flow.NodeCompleted, flow.SuperstepStarted, flow.SuperstepCompleted,
	flow.BranchStarted, flow.BranchArrived, flow.BranchesJoined, flow.RunStarted, flow.RunRouted, flow.RunEnded,
}

func hasDetails(e *flow.Event) bool {
	return e.Set != nil || e.Run != nil || e.Value != nil || e.Status != "" || e.Stage != "" || e.Actor != ""
}

func hasRareFields(e *flow.Event) bool {
	return e.Attempt != 0 || e.Bytes != 0 || e.ID != "" || e.Name != "" || e.Decision != "" || e.Comment != "" ||
		e.Version != 0 || e.Message != "" || e.Error != nil || e.Due != nil || e.Fork != nil || e.Approval != nil || e.Change != nil
}

// nodeNumber counts a graph's nodes from 1.
type nodeNumber uint16

const noNode, unnumbered nodeNumber = 0, graph.MaxNodes + 1

func (h *history) number(name string) nodeNumber {
	if name == "" {
		return noNode
	}
	if node := h.graph.Node(name); node != nil {
		return nodeNumber(node.Index + 1)
	}
	return unnumbered
}

func (h *history) name(n nodeNumber) string {
	if n == noNode {
		return ""
	}
	return h.graph.Nodes[n-1].Name
}

const shortHistory = 16

func (h *history) add(g *graph.Graph, events []flow.Event) {
	h.graph = g
	if len(h.entries)+len(events) > cap(h.entries) {
		h.entries = slices.Grow(h.entries, max(len(h.entries), len(events), shortHistory))
	}
	for i := range events {
		if events[i].Type == flow.SuperstepStarted {
			h.opened = events[i].Seq
		}
		h.entries = append(h.entries, h.entryOf(&events[i]))
	}
}

func (h *history) entryOf(e *flow.Event) entry {
	eventType, node, to := slices.Index(commonTypes, e.Type), h.number(e.Node), h.number(e.To)
	if eventType < 0 || node == unnumbered || to == unnumbered || hasRareFields(e) {
		return entry{more: &details{whole: new(*e)}}
	}
	short := entry{e.At.UnixMilli(), int32(e.Superstep), int32(e.Branch), node, to, uint8(eventType), nil}
	if hasDetails(e) {
		short.more = &details{set: e.Set, run: e.Run, value: e.Value, status: e.Status, stage: e.Stage, actor: e.Actor}
	}
	return short
}

func (h *history) event(seq int) flow.Event {
	short := &h.entries[seq-1]
	d := short.more
	if d == nil {
		d = &details{}
	} else if d.whole != nil {
		return *d.whole
	}
	return flow.Event{
		Seq: seq, At: time.UnixMilli(short.at).UTC(), Superstep: int(short.superstep), Type: commonTypes[short.eventType],
		Node: h.name(short.node), Branch: int(short.branch), To: h.name(short.to),
		Set: d.set, Run: d.run, Value: d.value, Status: d.status, Stage: d.stage, Actor: d.actor,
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
