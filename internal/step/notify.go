package step

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// noticeCall is for approvals and on_end. A notify node may have another queue.
var noticeCall = graph.NotifyCall("default")

// maxChannelWait bounds the wait for a worker that has a notice's channel, which
// would else keep an ended run in Redis for ever.
const maxChannelWait = 24 * time.Hour

// maxFlags bounds the flags that a run shows. Its history has them all.
const maxFlags = 100

// notice is a notification on its way, kept under its task's dispatch number. It is
// sent beside the run's paths, holds none of them up, and may outlive the run.
type notice struct {
	Seq     int             `json:"seq"` // of the event that queued it
	Since   int64           `json:"since"`
	Node    string          `json:"node,omitempty"`
	Attempt int             `json:"attempt"`
	Body    json.RawMessage `json:"body"`

	// One that a notify node began keeps that node's queue, and its key after the nonce.
	Queue string `json:"queue,omitempty"`
	Visit string `json:"visit,omitempty"`
}

func (s *State) applyToNotice(e *flow.Event) {
	n := &notice{Seq: e.Seq, Since: s.Updated, Node: e.Node, Attempt: 1, Body: e.Value, Queue: e.Name, Visit: e.ID}
	if e.Type != flow.NotificationQueued {
		dispatch, _ := strconv.Atoi(e.ID)
		n = s.notices.get(s.stored, noticeKey(dispatch))
		s.notices.put(s.stored, noticeKey(dispatch), nil)
		if e.Error != nil {
			n.Attempt++
		}
	}
	if e.Type == flow.NotificationQueued || e.Type == flow.NotificationPostponed || e.Due != nil {
		s.notices.put(s.stored, noticeKey(e.Seq), n)
	} else if e.Error != nil {
		s.flag(e)
	}
}

func (s *State) flagged() []flow.Flag {
	if flags := s.flags.get(s.stored, flagsKey); flags != nil {
		return *flags
	}
	return nil
}

func (s *State) flag(e *flow.Event) {
	if flags := s.flagged(); len(flags) < maxFlags {
		s.flags.put(s.stored, flagsKey, new(append(flags, flow.Flag{Node: e.Node, Failure: withoutBody(*e.Error), At: e.At})))
	}
}

// tell sends a notification about an approval, if its node has a channel.
func (st *stepper) tell(a *approval, n flow.Notification) {
	n.Channel = st.graph.Node(a.Node).Approval.Channel
	if n.Channel != "" && n.AsksToDecide() {
		n.To = slices.DeleteFunc(slices.Clone(n.To), a.shutsOut)
	}
	// A webhook wants to hear of an expiry or a return even if the run has no starter.
	if n.Channel == "" || len(n.To) == 0 && n.Type != flow.NotifyExpired && n.Type != flow.NotifyReturned {
		return
	}
	n.Node, n.Approval, n.Title, n.Deadline, n.Data = a.Node, approvalID(st.ID, a.Seq), a.Title, a.Deadline, a.With
	n.AllowSelf = a.AllowSelf
	st.queueNotice(n.Node, st.encodeNotification(&n))
}

func (st *stepper) encodeNotification(n *flow.Notification) json.RawMessage {
	n.Run, n.Workflow, n.Starter = st.ID, st.Workflow, st.Starter
	return encodeRow(n)
}

func (st *stepper) queueNotice(node string, body json.RawMessage) {
	st.emit(flow.Event{Type: flow.NotificationQueued, Node: node, Value: body})
	st.planNotice(st.Seq)
}

// continueAsNotice makes a notice of what a notify node's first attempt has left
// undone, so that the path goes on. Under the same key, it mails nobody again.
func (st *stepper) continueAsNotice(p *path, node *graph.Node, r Report) {
	body, failure := st.callInput(p, node)
	if failure != nil {
		st.giveUpOn(p, node, failure)
		return
	}
	visit := strings.TrimPrefix(st.visitKey(p), st.Nonce)
	st.emit(flow.Event{Type: flow.NotificationQueued, Node: node.Name, Value: body, Name: node.Call.Queue, ID: visit})
	st.payload += len(body)
	r.Dispatch = st.Seq
	st.takeNoticeReport(st.notices.get(st.stored, noticeKey(r.Dispatch)), &r)
	st.complete(p, outcome{result: []byte("{}")})
}

func (st *stepper) planNotice(dispatch int) *Task {
	n := st.notices.get(st.stored, noticeKey(dispatch))
	st.plan.Tasks = append(st.plan.Tasks, Task{Node: n.Node, TaskID: TaskID{Dispatch: dispatch}, Type: graph.Notify, Notice: true, Call: &Call{
		Action: noticeCall.Action, With: n.Body, Key: st.noticeVisit(n), Attempt: n.Attempt, Timeout: noticeCall.Timeout,
		Queue: cmp.Or(n.Queue, noticeCall.Queue), Attempts: noticeCall.Retry.Attempts,
	}})
	return &st.plan.Tasks[len(st.plan.Tasks)-1]
}

func (st *stepper) noticeVisit(n *notice) string {
	return st.Nonce + cmp.Or(n.Visit, "#"+strconv.Itoa(n.Seq))
}

func (st *stepper) takeNoticeReport(n *notice, r *Report) {
	e := flow.Event{Type: flow.NotificationFailed, Node: n.Node, ID: strconv.Itoa(r.Dispatch), Attempt: n.Attempt, Error: r.Failure}
	switch waited := st.at.Sub(timeOf(n.Since)); {
	case r.Parked != "":
		st.parkNotice(n, r)
		return
	case r.Result != nil:
		e.Type = flow.NotificationSent
	case r.Unoffered && waited < maxChannelWait:
		st.postponeNotice(n, r, unofferedDelay(waited))
		return
	case r.Unoffered:
		e.Error = &flow.Failure{Kind: flow.FailureError, Message: r.Reason}
	case r.Failure == nil && r.Delay > 0:
		st.postponeNotice(n, r, r.Delay)
		return
	case r.Failure == nil:
		e.Error = &flow.Failure{Kind: flow.FailureNetwork, Message: "its task was lost"}
	}
	if e.Error == nil || r.Permanent || r.Unoffered || n.Attempt >= noticeCall.Retry.Attempts {
		st.emit(e)
		return
	}
	delay, jitter := backoff(noticeCall.Retry, n.Attempt, st.noticeVisit(n))
	wait := max(delay+jitter, r.Delay)
	e.Due = new(st.after(wait))
	st.emit(e)
	task := st.planNotice(st.Seq)
	task.Due, task.Jitter, task.Call.Reason = *e.Due, wait-max(delay, r.Delay), e.Error.Message
}

// postponeNotice spends no attempt.
func (st *stepper) postponeNotice(n *notice, r *Report, delay time.Duration) {
	st.emit(flow.Event{Type: flow.NotificationPostponed, Node: n.Node, ID: strconv.Itoa(r.Dispatch), Message: r.Reason})
	task := st.planNotice(st.Seq)
	task.Due, task.Call.Reason = st.after(delay), r.Reason
}

// message is what a notify node, or on_end, sends.
func (st *stepper) message(p *path, spec *graph.NotifySpec, n flow.Notification) (json.RawMessage, *flow.Failure) {
	sc := st.scope(p)
	to, badTo := sc.eval("to", spec.To)
	with, badWith := sc.eval("with", spec.With)
	if failure := cmp.Or(badTo, badWith); failure != nil {
		return nil, failure
	}
	if with != nil {
		n.Data = with
	}
	items, err := jsonx.Items(to)
	if err != nil && to != nil {
		items = []json.RawMessage{to}
	}
	for _, item := range items {
		if kind := jsonx.Kind(item); kind != "string" {
			return nil, badExpression("to", fmt.Errorf("got %s, want text or a list of texts", kind))
		}
		n.To = append(n.To, jsonx.Text(item))
	}
	n.Channel = spec.Channel
	return st.encodeNotification(&n), nil
}

// announceEnd sends on_end, just before the event that ends the run.
func (st *stepper) announceEnd(end *flow.Event) {
	if st.graph.OnEnd == nil {
		return
	}
	n := flow.Notification{Type: flow.NotifyEnded, Node: end.Node, Status: end.Status, Actor: end.Actor, Comment: cmp.Or(end.Comment, end.Message), Data: end.Value}
	n.Private = st.privateAtEnd(end)
	if n.Data == nil && st.graph.OnEnd.With == nil {
		n.Data = jsonx.Object(st.visible(mainPath))
	}
	body, failure := st.message(st.path(mainPath), st.graph.OnEnd, n)
	if failure != nil { // the receiver still learns that the run has ended
		st.emit(flow.Event{Type: flow.RunFlagged, Error: badExpression("on_end", errors.New(failure.Message))})
		n.Channel, n.Data = st.graph.OnEnd.Channel, nil
		body = st.encodeNotification(&n)
	}
	st.queueNotice("", body)
}
