package store

import (
	"context"
	"time"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/tasks"
)

// A node's task has the type TypePrefix plus the node's type. A task of
// TypeDrain applies the reports in a run's mailbox.
const (
	TypePrefix = "stride:"
	TypeDrain  = TypePrefix + "superstep"
)

// taskSlack is added to a call's timeout for Asynq's own, which is only a last
// resort: it must leave time to report through an outage.
const taskSlack = 30 * time.Minute

// Subject is the run that a task belongs to, and all of a drain's payload.
type Subject struct {
	Workflow string `json:"workflow,omitempty"`
	Run      string `json:"run"`
	Trace    string `json:"-"` // travels as a header
}

func subjectOf(h *step.Head) Subject { return Subject{h.Workflow, h.ID, h.Trace} }

// Payload is the payload of a node's task.
type Payload struct {
	Subject
	step.Task
	NotBefore int64 `json:"not_before,omitempty"` // a timer's Due, in Unix milliseconds
}

// QueueOf is the Asynq queue of a task.
func QueueOf(t *step.Task) string {
	if t.Call != nil {
		return tasks.QueuePrefix + t.Call.Queue
	}
	return tasks.SchedulerQueue
}

func nodeTask(subject Subject, t *step.Task) (asynqx.Task, error) {
	p := Payload{Subject: subject, Task: *t}
	if t.Call == nil && !t.Due.IsZero() {
		p.NotBefore = t.Due.UnixMilli()
	}
	payload, err := jsonx.Marshal(&p)
	task := asynqx.Task{
		Queue: QueueOf(t), ID: asynqID(subject.Run, taskField(t.TaskID)), Type: TypePrefix + string(t.Type),
		Payload: payload, Trace: subject.Trace, Timeout: taskSlack,
	}
	if c := t.Call; c != nil {
		task.Timeout = max(c.Timeout+taskSlack, c.Timeout)
		task.MaxRetry, task.Retried, task.LastError = c.Attempts-1, c.Attempt-1, c.Reason
	}
	return task, err
}

// Tasks claims a run's tasks, takes their reports, and finds those that were lost.
type Tasks struct {
	conn *Conn
	runs *Runs

	posts, claims *redisx.Bundler
}

// drainTask returns the ID and message of a drain task, for a script to enqueue
// if the run has none.
func (s *Tasks) drainTask(subject Subject) (id string, message []byte) {
	payload, _ := jsonx.Marshal(&subject) // strings always encode
	task := asynqx.Task{
		Queue: tasks.SchedulerQueue, ID: asynqID(subject.Run, s.conn.Token()), Type: TypeDrain,
		Payload: payload, Trace: subject.Trace, Timeout: taskSlack,
	}
	return task.ID, task.Message(s.conn.PartitionOf(subject.Run))
}

// Claim is the right to report on a task.
type Claim struct {
	Subject
	step.TaskID
	Superstep int // whose other members its report waits for, or 0
	// Abandoned says that the claim is another worker's. Its call may have been
	// made, and must be reported as of unknown outcome.
	Abandoned bool
	// Held says that the run is paused, and the task must only be reported as held.
	Held bool

	holder string
}

// Kept is a task that a commit has claimed for its own process, with its run as
// that commit left it.
type Kept struct {
	ID      string
	Message []byte
	Task    Payload
	Claim   Claim
	State   *step.State
}

// OnTake claims each node's task as it is dequeued. With withState, a task that
// is alone brings its run along, unless reports wait in the run's mailbox.
func (s *Tasks) OnTake(withState bool) asynqx.OnTake {
	return asynqx.OnTake{
		Lua:  luaKeys + luaRefuseIfRestored + lua("snapshot", "claim"),
		Args: func() []any { return []any{s.conn.Token(), withState} },
	}
}

// Claimed reads what OnTake returned for a task. It gives ErrStale if there is
// nothing to do. The state may be nil.
func (s *Tasks) Claimed(ctx context.Context, p *Payload, taken any) (Claim, *step.State, error) {
	reply, _ := taken.([]any)
	if len(reply) == 0 {
		return Claim{}, nil, ErrStale
	}
	c := Claim{
		Subject: p.Subject, TaskID: p.TaskID,
		Abandoned: reply[0] == "taken", Held: reply[0] == "held", holder: text(reply[1]),
	}
	if !p.Races {
		c.Superstep = p.Superstep
	}
	if len(reply) == 2 {
		return c, nil, nil
	}
	state, err := s.runs.openSnapshot(ctx, c.Run, reply[2])
	return c, state, err
}

// Post puts a report in the run's mailbox, or returns ErrStale.
func (s *Tasks) Post(ctx context.Context, c *Claim, r *step.Report) error {
	args := redisx.NewArgs(taskField(c.TaskID), c.holder).Int(int64(c.Superstep))
	report, err := jsonx.Append(args.Buffer(), r)
	if err != nil {
		return err
	}
	subject := c.Subject
	reply, err := s.posts.Do(ctx, s.conn.PartitionOf(c.Run), redisx.Call{Args: args.Write(report), Group: c.Run, Lead: func() *redisx.Args {
		drainID, drainMessage := s.drainTask(subject)
		return redisx.NewArgs(subject.Run, drainID).Data(drainMessage).Int(step.ReleaseAfter.Milliseconds())
	}})
	if reply == "stale" {
		return ErrStale
	}
	return err
}

var putBackScript = script(asynqx.Library+asynqx.Reschedule, "put_back")

// PutBack gives up a claim, and has the task delivered again when it is due. The run
// must still be as h shows it. It returns ErrRace or ErrStale if it did nothing.
func (s *Tasks) PutBack(ctx context.Context, c *Claim, h *step.Head, due time.Time) error {
	p, field := s.conn.PartitionOf(c.Run), taskField(c.TaskID)
	reply, err := putBackScript.Run(ctx, p, s.conn.Pool, []string{runKey(p, c.Run), tasksKey(p, c.Run)},
		h.Seq, field, c.holder, asynqID(c.Run, field), asynqx.Score(due)).Text()
	switch reply {
	case "conflict":
		return ErrRace
	case "stale":
		return ErrStale
	default:
		return err
	}
}
