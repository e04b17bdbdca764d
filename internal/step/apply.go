package step

import (
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
)

// Replay rebuilds a state from a run's history, or from the start of one.
func Replay(s *State, events []flow.Event) (err error) {
	defer s.guard(&err)
	for i := range events {
		if events[i].Seq != s.Seq+1 {
			return fmt.Errorf("%w history: event %d follows event %d", flow.ErrInvalid, events[i].Seq, s.Seq)
		}
		s.apply(&events[i])
	}
	return nil
}

// apply is the only function that changes a state. It needs no graph and
// evaluates no expression, so a history means the same in every release.
func (s *State) apply(e *flow.Event) {
	at := e.At.UnixMilli()
	s.Seq, s.Updated = e.Seq, at
	if parked := e.Type == flow.NodePostponed && (e.Name != "" || e.Error != nil); !parked { // no outage is long enough to fail a run
		s.HistoryBytes += eventBytes(e)
	}
	if e.Stage != "" {
		s.Stage = e.Stage
	}
	switch e.Type {
	case flow.RunStarted:
		s.Origin, s.Starter, s.Started, s.Inputs = *e.Run, e.Actor, at, len(e.Set)
		s.paths.put(s.stored, pathKey(mainPath), &path{})
		s.editPath(mainPath, func(p *path) { s.assign(p, e.Set) })
	case flow.RunForked:
		s.Started = at
		// The calls so far are the other run's to undo.
		s.walk(s.path(mainPath), func(p *path) { s.editPath(p.ID, func(p *path) { p.Undo = nil }) })
		s.editPath(mainPath, func(p *path) { s.assign(p, e.Set) })
	case flow.RunUpgraded:
		s.applyUpgrade(e)
	case flow.RunClosing:
		s.applyClosing(e)
	case flow.CompensationArmed, flow.CompensationExpected, flow.CompensationSettled,
		flow.CompensationDue, flow.CompensationCompleted, flow.CompensationSkipped:
		s.applyToUndo(e)
	case flow.RunEnded:
		s.applyEnd(e)
	case flow.SuperstepStarted:
		s.Superstep, s.Open = e.Superstep, true
		if s.Paused {
			s.Steps, s.Stepped = s.Steps-1, s.Superstep
		}
	case flow.RunPaused, flow.RunResumed:
		s.Paused, s.Steps, s.Stepped = e.Type == flow.RunPaused, 0, 0
	case flow.RunStepped:
		s.Steps++
	case flow.SignalReceived:
		s.keepSignal(e)
	case flow.SignalTaken:
		s.dropSignal(e.Name)
	case flow.DeadlinePassed:
		if s.path(e.Branch).Phase == asking {
			s.applyToApproval(e)
		}
	case flow.SuperstepCompleted:
		s.Open, s.Members = false, 0
	case flow.BranchStarted:
		s.applyBranchStart(e)
	case flow.BranchArrived:
		s.applyArrival(e)
	case flow.BranchLeft:
		s.applyLeave(e)
	case flow.ApprovalRequested:
		s.applyRequest(e)
	case flow.ApprovalDecided, flow.ApprovalAdvised, flow.ApprovalChanged, flow.ApprovalReminded, flow.ApprovalEscalated, flow.ApprovalClosed:
		s.applyToApproval(e)
	case flow.RunReturned:
		s.applyReturn(e)
	case flow.RunResubmitted:
		s.applyResubmission(e)
	case flow.NotificationQueued, flow.NotificationSent, flow.NotificationFailed, flow.NotificationPostponed:
		s.applyToNotice(e)
	case flow.RunFlagged:
		s.flag(e)
	case flow.NodeLate, flow.Output, flow.NodeCalledBack:
	default:
		s.editPath(e.Branch, func(p *path) { s.applyToPath(p, e, at) })
	}
}

func (s *State) applyToPath(p *path, e *flow.Event, at int64) {
	switch e.Type {
	case flow.NodeProgress:
		p.Progress = e.Value
	case flow.NodeDeferred:
		p.enter(deferred, at)
		p.dispatch(e)
	case flow.NodeStarted, flow.CompensationStarted:
		p.Attempt = max(p.Attempt, 1) // a node that was held keeps its count
		switch {
		case e.Due != nil:
			p.enter(sleeping, at)
		case e.ID != "":
			s.Children++
			p.enter(nesting, at)
			p.Child = s.Children
		default:
			p.enter(running, at)
			s.Members++
		}
		p.dispatch(e)
	case flow.NodeHeld:
		p.enter(ready, at)
	case flow.SignalAwaited:
		s.listen(p, e)
	case flow.NodeRequeued:
		p.dispatch(e)
	case flow.NodePostponed:
		p.Phase, p.Reason = delayed, e.Message
		p.Uncertain = p.Uncertain || e.Error != nil && leavesDoubt(e.Error)
		p.dispatch(e)
	case flow.NodeFailed:
		p.Uncertain = p.Uncertain || leavesDoubt(e.Error)
		if e.Due != nil {
			p.Phase, p.Reason, p.Progress = delayed, e.Error.Message, nil
			p.Attempt++
			p.dispatch(e)
		} else if e.To != "" {
			s.move(p, e.Set, e.To, at)
		}
	case flow.RunRouted, flow.NodeCompleted, flow.NodeSkipped:
		if e.Error != nil {
			s.flag(e)
		}
		if e.Fork != nil {
			s.fork(p, e.Fork, at)
		} else {
			s.move(p, e.Set, e.To, at)
		}
	case flow.BranchesJoined:
		p.moveTo(e.To, at)
	case flow.NodeCancelled:
		if p.enter(stopped, at); p.ID != mainPath {
			s.condemn(p)
		}
	case flow.IncidentRaised:
		p.enter(blocked, at)
		p.Incident = &incident{Seq: e.Seq, Failure: *e.Error, Result: e.Value, Verdict: e.Decision}
	case flow.IncidentRetried:
		s.assign(p, e.Set)
		p.enter(ready, at)
		p.Attempt = 0
	}
}

func (p *path) dispatch(e *flow.Event) {
	p.Dispatch, p.Due, p.TaskBytes = e.Seq, 0, e.Bytes
	if e.Due != nil {
		p.Due = e.Due.UnixMilli()
	}
}

// await begins a wait for outside input, which has a task only for a deadline.
func (p *path) await(next phase, e *flow.Event) {
	p.Attempt = 0
	if p.enter(next, e.At.UnixMilli()); e.Due != nil {
		p.dispatch(e)
	}
}

// move takes a path on from its node, which ends any block that it held.
func (s *State) move(p *path, set flow.Vars, to string, at int64) {
	s.dropBlock(p)
	s.assign(p, set)
	if p.moveTo(to, at); to == "" && p.ID != mainPath { // a rejection or a return has ended its whole block
		s.condemn(p)
	}
}

func (p *path) moveTo(node string, at int64) {
	p.Node, p.Attempt, p.Uncertain = node, 0, false
	if node == "" {
		p.enter(stopped, at)
		return
	}
	p.Visits = p.Visits.add(node)
	p.enter(ready, at)
}

func (s *State) applyEnd(e *flow.Event) {
	s.Final, s.Ended, s.Message = e.Status, e.At.UnixMilli(), e.Message
	if e.Value != nil {
		s.vars.put(s.stored, outputKey, expr.NewValue(e.Value))
	}
	s.Paused, s.Steps, s.Stepped, s.Closing = false, 0, 0, nil
	s.dropPath(s.path(mainPath))
}

// eventBytes is near an event's size as JSON. Every runtime counts this way,
// so that the limit on history means the same in each.
func eventBytes(e *flow.Event) int {
	const fixed = 96
	n := fixed + len(e.Node) + len(e.To) + len(e.ID) + len(e.Actor) + len(e.Comment) + len(e.Message) + len(e.Value)
	for name, value := range e.Set {
		n += sizeOf(name, value) + len(`"":,`)
	}
	if e.Error != nil {
		n += len(e.Error.Message) + len(e.Error.Body)
	}
	if e.Fork != nil {
		for _, item := range e.Fork.Items {
			n += len(item) + 1
		}
	}
	if e.Approval != nil {
		n += len(e.Approval.Title) + len(e.Approval.With) + len(e.Approval.Form)
	}
	if e.Change != nil {
		n += len(e.Change.Saw) + len(e.Change.Seats)*fixed
	}
	return n
}
