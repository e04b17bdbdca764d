package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// Limits on what a person attaches to a decision or a command.
const (
	MaxCommentBytes = 16 << 10
	maxDataBytes    = 256 << 10
)

// Decide is someone's act on an approval. A vote that is sent again does nothing.
type Decide struct {
	Approval int
	Verdict  flow.Verdict
	Who
	Comment string
	Data    json.RawMessage

	To       string // an assignee
	Node     string
	Position flow.Position
	Seat     int
	For      string
}

// act is a Decide in progress.
type act struct {
	Decide
	*stepper
	id       string
	approval *approval
	path     *path
	change   flow.Change
	seats    seats // a copy, to change
}

func (in Decide) take(st *stepper) error {
	if string(in.Data) == "null" {
		in.Data = nil
	}
	a := &act{Decide: in, stepper: st, id: approvalID(st.ID, in.Approval), approval: st.approval(in.Approval)}
	if a.approval == nil {
		return NoApproval(a.id)
	}
	if err := in.check(); err != nil {
		return err
	}
	if !a.approval.known(in.Who) && (in.isVote() || !in.Admin) {
		return a.forbidden("is not among this approval's assignees")
	}
	if a.repeats() {
		return nil
	}
	// The deadline counts even if its timer is still in a queue.
	if deadline := a.approval.Deadline; a.approval.Status != flow.ApprovalOpen || deadline != nil && !st.now.Before(*deadline) {
		return a.tooLate()
	}
	a.path, a.seats = st.path(a.approval.Path), slices.Clone(a.approval.seats())
	if in.isVote() {
		return a.vote()
	}
	if err := a.rearrange(); err != nil {
		return err
	}
	a.record(flow.ApprovalChanged)
	return nil
}

func (in Decide) isVote() bool {
	return in.Verdict == flow.Approve || in.Verdict == flow.Reject || in.Verdict == flow.Return
}

func (in Decide) check() error {
	switch {
	case in.Name == "":
		return fmt.Errorf("%w decision: it names no actor", flow.ErrInvalid)
	case len(in.Data) > maxDataBytes:
		return fmt.Errorf("data %w: the limit is %d KiB", flow.ErrTooLarge, maxDataBytes>>10)
	}
	return checkComment(in.Comment)
}

func checkComment(comment string) error {
	if len(comment) > MaxCommentBytes {
		return fmt.Errorf("comment %w: the limit is %d KiB", flow.ErrTooLarge, MaxCommentBytes>>10)
	}
	return nil
}

func (a *act) forbidden(why string) error {
	return fmt.Errorf("%w: %q %s", flow.ErrForbidden, a.Name, why)
}

func (a *act) conflict(format string, args ...any) error {
	return fmt.Errorf("%w: approval %q %s", flow.ErrConflict, a.id, fmt.Sprintf(format, args...))
}

// repeats reports whether this is the actor's last vote, and they have not been
// given a seat since.
func (a *act) repeats() bool {
	last := a.approval.voted(a.Name, true)
	return last != nil && last.Actor == a.Name && last.Decision == a.Verdict && jsonx.Equal(orNull(last.Data), orNull(a.Data)) &&
		(a.For == "" || a.For == last.For) && (a.Seat == 0 || a.Seat == last.Seat) &&
		(a.approval.Status != flow.ApprovalOpen || len(a.approval.places(a.Starter, a.Who)) == 0)
}

func (a *act) tooLate() error {
	switch status := a.approval.Status; status {
	case flow.ApprovalCancelled:
		return a.conflict("was cancelled")
	case flow.ApprovalExpired, flow.ApprovalOpen:
		return a.conflict("has passed its deadline")
	default:
		return a.conflict("was already %s by %s", status, voter(a.approval.lastVote()))
	}
}

var settledBy = map[flow.ApprovalStatus]flow.Verdict{
	flow.ApprovalApproved: flow.Approve, flow.ApprovalRejected: flow.Reject, flow.ApprovalReturned: flow.Return,
}

// lastVote is the last that went the way that the approval was settled. When a
// removal settles it, the very last may have gone the other way.
func (a *approval) lastVote() *flow.Vote {
	for i, vote := range slices.Backward(a.Votes) {
		if !vote.Opinion && vote.Decision == settledBy[a.Status] {
			return &a.Votes[i]
		}
	}
	return nil
}

func voter(v *flow.Vote) string {
	if v.For != "" {
		return fmt.Sprintf("%q for %q", v.Actor, v.For)
	}
	return fmt.Sprintf("%q", v.Actor)
}

// findSeat returns the seat that the actor acts on, of those that they may fill.
func (a *act) findSeat() (*flow.Seat, error) {
	for _, at := range a.approval.places(a.Starter, a.Who) {
		if at.proxy != "" && a.Verdict == flow.Claim {
			continue
		}
		if seat := &a.seats[at.index]; (a.Seat == 0 || a.Seat == seat.ID) && (a.For == "" || a.For == at.proxy) {
			// An opinion that is sent again must not turn into a vote.
			if a.approval.voted(a.Name, true) != nil && occupant(seat) != User(a.Name) && a.Seat == 0 && a.Verdict != flow.Claim {
				return nil, a.conflict("has the opinion of %q, who can fill a seat as well by claiming it first", a.Name)
			}
			a.change.Seat, a.change.For = seat.ID, at.proxy
			return seat, nil
		}
	}
	return nil, a.whyNoSeat()
}

func (a *act) whyNoSeat() error {
	vote, own := a.approval.voted(a.Name, false), a.seats.naming(a.Name)
	switch {
	case a.approval.barsSelf(a.Starter, User(a.Name)):
		return a.forbidden("started this run, and cannot decide on it")
	case vote != nil:
		return a.conflict("already has the vote of %s, to %s", voter(vote), vote.Decision)
	case own >= 0 && a.seats[own].Status == flow.SeatWaiting:
		return a.forbidden("must wait for their turn")
	case own >= 0 && a.seats[own].Holder != a.Name && a.seats[own].Holder != "":
		return a.forbidden(fmt.Sprintf("must wait for the opinion of %q", a.seats[own].Holder))
	}
	for _, seat := range a.seats {
		if a.matches(seat.Assignee) && pending(&seat) && seat.Holder != "" {
			return a.forbidden(fmt.Sprintf("has no open seat: %q holds that of %s", seat.Holder, seat.Assignee))
		}
		if a.matches(seat.Assignee) && seat.Status == flow.SeatWaiting {
			return a.forbidden("must wait for their turn")
		}
	}
	theirs := func(s flow.Seat) bool { return pending(&s) && a.matches(s.Assignee) }
	for _, vote := range slices.Backward(a.approval.Votes) {
		if seat := a.seats[a.seats.withID(vote.Seat)]; !vote.Opinion && a.matches(seat.Assignee) && !slices.ContainsFunc(a.seats, theirs) {
			return a.conflict("already has the vote of %s in the seat of %s", voter(&vote), seat.Assignee)
		}
	}
	return a.forbidden("has no open seat at this approval")
}

// delegated reports whether the actor holds the seat only to give an opinion.
func (a *act) delegated(seat *flow.Seat) bool {
	return len(seat.Delegators) > 0 && seat.Holder == cmp.Or(a.change.For, a.Name)
}

func (a *act) vote() error {
	seat, err := a.findSeat()
	if err != nil {
		return err
	}
	opinion := a.delegated(seat)
	if node := a.node(a.path); node.Approval.Form != nil && (a.Data != nil || a.Verdict == flow.Approve && !opinion) {
		data := a.Data
		if data == nil {
			data = []byte("{}")
		}
		if err := a.graph.CheckForm(node, data); err != nil {
			return fmt.Errorf("%w data for this approval's form: %w", flow.ErrInvalid, err)
		}
	}
	a.change.Saw = a.approval.With
	switch {
	case a.Verdict == flow.Return && opinion:
		return a.forbidden("was asked only for an opinion")
	case a.Verdict == flow.Return:
		return a.sendBack()
	case opinion:
		last := len(seat.Delegators) - 1
		seat.Holder, seat.Delegators = seat.Delegators[last], seat.Delegators[:last]
		a.record(flow.ApprovalAdvised)
		return nil
	case a.Verdict == flow.Approve:
		seat.Status = flow.SeatApproved
	default:
		seat.Status = flow.SeatRejected
	}
	a.record(flow.ApprovalDecided)
	return nil
}

func (a *act) emitAct(kind flow.EventType) {
	a.change.Seats = a.seats
	a.emitOn(a.path, flow.Event{
		Type: kind, ID: a.id, Actor: a.Name, Decision: a.Verdict, Comment: a.Comment, Value: a.Data, Change: &a.change,
	})
}

// record emits the act, and does what follows from the seats as it leaves them.
func (a *act) record(kind flow.EventType) {
	before := a.approval.waitingFor()
	a.seats.open()
	status, lack := a.approval.tally(a.seats, a.Starter)
	if status != flow.ApprovalOpen {
		a.change.Status = status
	}
	a.emitAct(kind)
	switch {
	case lack != "":
		a.revoke(a.path)
		a.emitOn(a.path, flow.Event{Type: flow.ApprovalClosed, ID: a.id})
		a.raise(a.path, &flow.Failure{Kind: flow.FailureNoApprover, Message: lack})
	case status != flow.ApprovalOpen:
		a.revoke(a.path)
		a.conclude()
	default:
		asked := slices.DeleteFunc(a.approval.waitingFor(), func(assignee string) bool {
			return slices.Contains(before, assignee) || assignee == User(a.Name)
		})
		a.tell(a.approval, flow.Notification{Type: flow.NotifyRequested, To: asked, Actor: a.Name, Comment: a.Comment})
	}
}

func (a *act) conclude() {
	node, verdict := a.node(a.path), settledBy[a.approval.Status]
	if verdict == flow.Reject && node.Approval.OnReject == nil {
		a.emitOn(a.path, flow.Event{Type: flow.NodeCompleted})
		a.end(flow.Event{Node: node.Name, Status: flow.Rejected, Message: "rejected by " + a.approval.lastVote().Actor})
		return
	}
	a.complete(a.path, outcome{result: a.approval.result(), verdict: verdict})
}

// result is what the node's expressions see of a settled approval.
func (a *approval) result() json.RawMessage {
	last := a.lastVote()
	return encodeRow(&struct {
		Actor   string          `json:"actor"`
		For     string          `json:"for"`
		Comment string          `json:"comment"`
		Data    json.RawMessage `json:"data"`
		Votes   []flow.Vote     `json:"votes"`
	}{last.Actor, last.For, last.Comment, orNull(last.Data), slices.DeleteFunc(slices.Clone(a.Votes), func(v flow.Vote) bool { return v.Opinion })})
}
