package step

import (
	"slices"
	"strconv"
	"time"

	"github.com/stride/stride/flow"
)

// Summary is what a list shows of the run.
func (h *Head) Summary() flow.RunSummary {
	return flow.RunSummary{
		ID: h.ID, Workflow: h.Workflow, Version: h.Version, Status: h.Status(), Stage: h.Stage,
		Message: h.Message, Starter: h.Starter, Parent: h.Parent, ForkOf: h.ForkOf, Superstep: h.Superstep,
		StartedAt: timeOf(h.Started), EndedAt: optionalTime(h.Ended),
	}
}

// Run is the whole run as users see it. It reads every record. Children lists
// all that the run asked for, of which some may never have started.
func (s *State) Run() (run flow.Run, err error) {
	defer s.guard(&err)
	run = flow.Run{
		RunSummary: s.Summary(), Seq: s.Seq, Vars: s.visible(mainPath), Flags: s.flagged(), Returns: s.Returns,
		WaitingOn: []flow.Wait{}, Incidents: []flow.Incident{}, Children: s.ChildIDs(),
	}
	if s.Final != "" {
		run.Output = s.output(run.Vars)
		return run, nil
	}
	s.walkAll(func(p *path) {
		wait := s.waitOf(p)
		if wait.Kind != "" {
			run.WaitingOn = append(run.WaitingOn, wait)
		}
		if p.Phase == blocked {
			run.Incidents = append(run.Incidents, flow.Incident{
				ID: wait.ID, Node: p.Node, Branch: p.ID, Failure: p.Incident.Failure, At: wait.Since,
			})
		}
	})
	if s.Expected > 0 {
		run.WaitingOn = append(run.WaitingOn, s.waitForRecalled())
	}
	return run, nil
}

// waitForRecalled is one wait for all the recalled calls, which are on no path.
func (s *State) waitForRecalled() flow.Wait {
	wait := flow.Wait{Kind: flow.WaitCancelledCall, Since: timeOf(s.Updated)}
	if main := s.path(mainPath); main.Phase == stopped {
		wait.Since = timeOf(main.Since)
	}
	for _, n := range s.Unwind {
		if u := s.undo(n); wait.Node == "" || u.Result == nil {
			wait.Node = u.Node
		}
	}
	return wait
}

// waitOf has no Kind for a path that waits only for other paths.
func (s *State) waitOf(p *path) flow.Wait {
	wait := flow.Wait{Node: p.Node, Branch: p.ID, Reason: p.Reason, Since: timeOf(p.Since), Until: optionalTime(p.Due)}
	wait.Compensation, wait.Progress = p.Undoing != 0, p.Progress
	switch p.Phase {
	case deferred:
		wait.Kind = flow.WaitCallback
	case running:
		wait.Kind = flow.WaitTask
	case ready, forked:
		if starts := p.tally().ready; starts && s.mayStart() {
			wait.Kind = flow.WaitTask
		} else if starts {
			wait.Kind = flow.WaitResume
		}
	case listening:
		wait.Kind, wait.Signal = flow.WaitSignal, p.Signal
	case nesting:
		wait.Kind, wait.ID = flow.WaitChild, childID(s.ID, p.Child)
	case delayed:
		wait.Kind = flow.WaitRetry
	case sleeping:
		wait.Kind = flow.WaitTimer
	case returned:
		wait.Kind = flow.WaitResubmit
	case asking:
		wait.Kind, wait.ID, wait.Until = flow.WaitApproval, approvalID(s.ID, p.Approval), s.approval(p.Approval).Deadline
	case blocked:
		wait.Kind, wait.ID, wait.Reason = flow.WaitIncident, strconv.Itoa(p.Incident.Seq), p.Incident.Failure.Message
	case arrived, stopped:
	}
	return wait
}

// Approval returns one approval of the run, open or not.
func (s *State) Approval(seq int) (task flow.ApprovalTask, err error) {
	defer s.guard(&err)
	a := s.approval(seq)
	if a == nil {
		return task, NoApproval(approvalID(s.ID, seq))
	}
	return s.viewApproval(a), nil
}

// SettledApproval says how an approval ended and when it had been requested, or else gives false.
func (s *State) SettledApproval(id string) (how flow.ApprovalStatus, requested time.Time, ok bool) {
	var err error
	defer s.guard(&err)
	_, seq, _ := SplitApprovalID(id)
	if a := s.approval(seq); a != nil && a.Status != flow.ApprovalOpen {
		return a.Status, timeOf(a.At), true
	}
	return "", requested, false
}

// OpenApprovals returns the approvals that the run waits for, in branch order.
func (s *State) OpenApprovals() (tasks []flow.ApprovalTask, err error) {
	defer s.guard(&err)
	s.walk(s.path(mainPath), func(p *path) {
		if p.Phase == asking {
			tasks = append(tasks, s.viewApproval(s.approval(p.Approval)))
		}
	})
	return tasks, nil
}

func (s *State) viewApproval(a *approval) flow.ApprovalTask {
	task := flow.ApprovalTask{
		ID: approvalID(s.ID, a.Seq), Run: s.ID, Workflow: s.Workflow, Node: a.Node, Starter: s.Starter,
		Request: a.Request, Status: a.Status, RequestedAt: timeOf(a.At),
		Seats: slices.Clone(a.seats()), Votes: append([]flow.Vote{}, a.Votes...),
	}
	for i := range task.Votes {
		task.Votes[i].Saw = a.With
	}
	if a.Status == flow.ApprovalOpen {
		task.Assignees = a.waitingFor()
		return task
	}
	task.RemindAt, task.Escalations = nil, nil
	for i := range task.Seats {
		if pending(&task.Seats[i]) {
			task.Seats[i].Status = flow.SeatClosed
		}
	}
	return task
}

// MayDecide reports whether someone may vote on an approval now. Its record is
// at hand.
func (s *State) MayDecide(seq int, who Who) bool {
	a := s.approval(seq)
	return a.Status == flow.ApprovalOpen && len(a.places(s.Starter, who)) > 0
}

// Seats reports whether a person has a seat at an approval in their own name. Then
// it does not matter whose proxy they are. The approval's record is at hand.
func (s *State) Seats(seq int, person string) bool {
	var err error
	defer s.guard(&err) // the step that follows reports it
	a := s.approval(seq)
	return a != nil && a.seats().naming(person) >= 0
}

// Involves reports whether someone started the run, or is known to one of its
// approvals, past or present. The state was opened with every record.
func (s *State) Involves(who Who) (involved bool, err error) {
	defer s.guard(&err)
	for a := range s.storedApprovals() {
		if a.concerns(who) {
			return true, nil
		}
	}
	return who.Name == s.Starter && who.Name != "", nil
}
