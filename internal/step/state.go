package step

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
)

// State is the snapshot of a run's history: a head, and records that are
// loaded and saved one by one. Only apply changes it. The zero State is a run
// that has not started, held in memory.
type State struct {
	Head

	paths      table[path]
	vars       table[expr.Value]
	names      table[[]string] // one row: the names of the main path's variables
	approvals  table[approval]
	signals    table[signalQueue]
	signalKeys table[struct{}]
	undos      table[undo]
	notices    table[notice]
	flags      table[[]flow.Flag]
	dropped    table[[]droppedCall]
	stored     *stored // nil when every record is in memory
}

// Head is the part of the state that every step reads and writes. Times are
// Unix milliseconds, here and in the other records.
type Head struct {
	flow.Origin
	Starter string `json:"starter,omitempty"`
	Started int64  `json:"started"`
	Updated int64  `json:"updated"`
	Stage   string `json:"stage,omitempty"`
	Inputs  int    `json:"inputs,omitempty"` // how many of the variables, the first, came from the input
	Returns int    `json:"returns,omitempty"`

	Final   flow.Status `json:"final,omitempty"`
	Ended   int64       `json:"ended,omitempty"`
	Message string      `json:"message,omitempty"`

	Seq          int  `json:"seq"`
	HistoryBytes int  `json:"history"`
	Superstep    int  `json:"superstep"`
	Open         bool `json:"open,omitempty"`    // the superstep has not completed
	Members      int  `json:"members,omitempty"` // tasks that the open superstep waits for
	LastBranch   int  `json:"branches,omitempty"`
	Children     int  `json:"children,omitempty"`
	KeptSignals  int  `json:"signals,omitempty"`
	KeptBytes    int  `json:"signal_bytes,omitempty"`

	Paused  bool `json:"paused,omitempty"`
	Steps   int  `json:"steps,omitempty"`   // supersteps that may start despite the pause
	Stepped int  `json:"stepped,omitempty"` // the last that did

	Unwind   []int    `json:"unwind,omitempty"`   // the latest of the compensations that are due
	Expected int      `json:"expected,omitempty"` // recalled calls that have yet to report
	Undoer   int      `json:"undoer,omitempty"`   // the path that runs a compensation
	Closing  *closing `json:"closing,omitempty"`

	Ready     []int `json:"ready,omitempty"` // paths with a node or a branch to start, oldest first
	Active    int   `json:"active,omitempty"`
	Asking    int   `json:"asking,omitempty"`
	Blocked   int   `json:"blocked,omitempty"`
	TaskBytes int   `json:"task_bytes,omitempty"` // of the large inputs of unreported calls
}

// Status derives the run's status from what its paths are doing.
func (h *Head) Status() flow.Status {
	switch {
	case h.Final != "":
		return h.Final
	case h.Blocked > 0:
		return flow.Blocked
	case h.Closing != nil:
		return flow.Compensating
	case h.Paused:
		return flow.Paused
	case h.Active > 0:
		return flow.Running
	default:
		return flow.Waiting
	}
}

// NeedsSomeone reports whether a path cannot go on without outside input.
func (h *Head) NeedsSomeone() bool {
	return h.Asking > 0 || h.Blocked > 0 || h.Paused && !h.mayStart() && !h.stepping()
}

// HasWork reports whether a Step with no reports would start something. That
// is so when the last one had more to start than one plan may hold.
func (h *Head) HasWork() bool { return len(h.Ready) > 0 && h.mayStart() && h.TaskBytes < maxTaskBytes }

const mainPath = 0

// path is one line of execution: the main path, or a branch.
type path struct {
	ID     int    `json:"id,omitempty"`
	Parent int    `json:"parent,omitempty"`
	Node   string `json:"node"`
	Phase  phase  `json:"phase"`
	Since  int64  `json:"since"`
	Visits visits `json:"visits,omitempty"`

	Dispatch  int    `json:"dispatch,omitempty"` // seq of the event that issued its task
	Attempt   int    `json:"attempt,omitempty"`
	Due       int64  `json:"due,omitempty"`
	Reason    string `json:"reason,omitempty"` // why the task is delayed
	TaskBytes int    `json:"task_bytes,omitempty"`
	Uncertain bool   `json:"uncertain,omitempty"` // an attempt of this visit may have had its effect

	Bytes   int       `json:"bytes,omitempty"`   // of its own variables
	Overlay []written `json:"overlay,omitempty"` // a branch's own variables

	Undo     []int           `json:"undo,omitempty"`    // the latest of its calls that can be compensated
	Undoing  int             `json:"undoing,omitempty"` // the compensation that this path runs
	Progress json.RawMessage `json:"progress,omitempty"`

	Block     *block    `json:"block,omitempty"`
	Collected flow.Vars `json:"collected,omitempty"`
	Approval  int       `json:"approval,omitempty"`
	Signal    string    `json:"signal,omitempty"`
	Child     int       `json:"child,omitempty"`
	Incident  *incident `json:"incident,omitempty"`
}

type phase string

const (
	ready     phase = "ready"    // Node is next
	running   phase = "running"  // its task is queued or under way
	delayed   phase = "delayed"  // its next attempt is at Due
	deferred  phase = "deferred" // until its callback
	sleeping  phase = "sleeping"
	asking    phase = "asking"
	listening phase = "listening"
	returned  phase = "returned" // the main path, while the requester edits
	nesting   phase = "nesting"  // while its child run runs
	forked    phase = "forked"   // at a parallel, while its branches run
	arrived   phase = "arrived"  // at its merge
	blocked   phase = "blocked"
	stopped   phase = "stopped"
)

// enter puts the path in a new phase, and forgets what belonged to the last.
func (p *path) enter(next phase, at int64) {
	p.Phase, p.Since = next, at
	p.Dispatch, p.Due, p.Reason, p.Approval, p.Incident = 0, 0, "", 0, nil
	p.Signal, p.Child, p.TaskBytes, p.Progress = "", 0, 0, nil
}

// block is a parallel in progress. Its branches have consecutive IDs.
type block struct {
	First    int      `json:"first"`
	Count    int      `json:"count"`
	Started  int      `json:"started"`
	Arrived  int      `json:"arrived"`
	Limit    int      `json:"limit,omitempty"`
	Branches []string `json:"branches,omitempty"`
	Branch   string   `json:"branch,omitempty"`
	As       string   `json:"as,omitempty"`
}

// startable is the number of branches that may start now.
func (b *block) startable() int {
	if b.Limit == 0 {
		return b.Count - b.Started
	}
	return min(b.Count-b.Started, b.Limit-(b.Started-b.Arrived))
}

type incident struct {
	Seq     int             `json:"seq"`
	Failure flow.Failure    `json:"failure"`
	Result  json.RawMessage `json:"result,omitempty"`
	Verdict flow.Verdict    `json:"verdict,omitempty"`
}

// tally is what one path adds to the head's counters.
type tally struct {
	active, asking, blocked, taskBytes int
	ready                              bool
}

func (p *path) tally() tally {
	switch {
	case p.Phase == ready, p.Phase == forked && p.Block.startable() > 0:
		return tally{active: 1, ready: true}
	case p.Phase == running, p.Phase == delayed:
		return tally{active: 1, taskBytes: p.TaskBytes}
	case p.Phase == asking, p.Phase == listening, p.Phase == returned:
		return tally{asking: 1}
	case p.Phase == blocked:
		return tally{blocked: 1}
	default:
		return tally{}
	}
}

func (s *State) path(id int) *path { return s.paths.get(s.stored, pathKey(id)) }

// editPath is the only way to change a path, so that the head's counters and
// the set of records to save stay true.
func (s *State) editPath(id int, change func(*path)) {
	p := s.path(id)
	was, signal := p.tally(), p.Signal
	change(p)
	if signal != "" && p.Phase != listening {
		s.stopListening(signal, id)
	}
	now := p.tally()
	s.paths.touch(s.stored, pathKey(id))
	s.Active += now.active - was.active
	s.Asking += now.asking - was.asking
	s.Blocked += now.blocked - was.blocked
	s.TaskBytes += now.taskBytes - was.taskBytes
	switch {
	case now.ready && !was.ready:
		s.Ready = append(s.Ready, id)
	case was.ready && !now.ready && len(s.Ready) > 1 && s.Ready[0] == id:
		s.Ready = s.Ready[1:] // the usual case, which must not cost a copy of the rest
	case was.ready && !now.ready:
		i := slices.Index(s.Ready, id)
		s.Ready = slices.Delete(s.Ready, i, i+1)
	}
}

// branches returns the started branches of p's block, in order.
func (s *State) branches(p *path) []*path {
	if p.Block == nil {
		return nil
	}
	keys := make([]key, p.Block.Started)
	for i := range keys {
		keys[i] = pathKey(p.Block.First + i)
	}
	s.paths.prefetch(s.stored, keys)
	all := make([]*path, len(keys))
	for i, k := range keys {
		all[i] = s.path(k.id)
	}
	return all
}

// walk visits p and every path below it, innermost first.
func (s *State) walk(p *path, visit func(*path)) {
	if p == nil {
		return
	}
	for _, branch := range s.branches(p) {
		s.walk(branch, visit)
	}
	visit(p)
}

// walkAll is walk over every path, the one that compensates included.
func (s *State) walkAll(visit func(*path)) {
	s.walk(s.path(mainPath), visit)
	if s.Undoer != 0 {
		visit(s.path(s.Undoer))
	}
}

func timeOf(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

// optionalTime is nil for 0.
func optionalTime(millis int64) *time.Time {
	if millis == 0 {
		return nil
	}
	return new(timeOf(millis))
}
