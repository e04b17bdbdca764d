package store

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

const (
	// largeRecord is the size past which a run is no longer loaded whole.
	largeRecord = 4 << 10
	// maxArgs lets a byte count the args of an operation. It is even, so that
	// pairs stay together.
	maxArgs = 250
)

// commitWriter builds the args of a call to commit.lua.
type commitWriter struct {
	Commit
	store     *Runs
	partition *redisx.Partition
	head      *step.Head

	args   *redisx.Args
	shape  []byte
	opArgs int // how many args there were when the last operation began
	kept   Kept
}

// operations are those of operations.lua. A commit names each by its place here,
// as every arg that it sends costs Redis time.
var operations = []string{
	"save", "record", "list", "unlist", "issue", "use_up", "enqueue", "keep", "tell", "check", "uncheck", "finish",
	"put", "delete", "watch", "enqueue_at", "line_up", "revoke", "drain", "mail", "need", "redis",
}

var luaOperations = "local operation_names = { '" + strings.Join(operations, "', '") + "' }\n"

func (w *commitWriter) write(changes *step.Changes) error {
	w.header()
	w.records(changes)
	w.lists("unlist", changes.Unlist)
	w.lists("list", changes.List)
	if w.head.Final != "" {
		w.op("finish").Int(w.head.Ended)
	}
	if err := errors.Join(w.events(), w.tasks(), w.revocations(), w.family(changes.NeededSomeone)); err != nil {
		return err
	}
	if SettledOf(w.head) != Unsettled {
		w.op("tell")
	}
	w.drain()
	w.check()
	w.endOp()
	w.args.Data(w.shape)
	return nil
}

// op begins an operation, which gets the args that are added from now on.
func (w *commitWriter) op(name string) *redisx.Args {
	w.endOp()
	w.shape, w.opArgs = append(w.shape, byte(1+slices.Index(operations, name)), 0), w.args.Len()
	return w.args
}

func (w *commitWriter) endOp() {
	if w.opArgs > 0 {
		w.shape[len(w.shape)-1] = byte(w.args.Len() - w.opArgs)
	}
}

func (w *commitWriter) opIsFull() bool { return w.args.Len()-w.opArgs >= maxArgs }

// nth is op for the nth of many items, which share an operation until it is full.
func (w *commitWriter) nth(n int, name string) *redisx.Args {
	if n == 0 || w.opIsFull() {
		return w.op(name)
	}
	return w.args
}

func (w *commitWriter) guard(key, field, value string) {
	w.args.Add(key, field, value)
	w.shape[1]++
}

// ownTask is the field and entry of the run's own task by which the input came, if any.
func (w *commitWriter) ownTask() (field, entry string) {
	switch {
	case w.Drain != "":
		return drainField, w.Drain
	case w.Claim != nil && w.Claim.Run == w.head.ID:
		return taskField(w.Claim.TaskID), w.Claim.holder
	default:
		return "", ""
	}
}

func (w *commitWriter) starts() bool { return w.head.Seq == len(w.Plan.Events) }

func (w *commitWriter) header() {
	w.args = redisx.NewArgs(w.head.ID).Int(int64(w.head.Seq - len(w.Plan.Events)))
	w.shape = append(make([]byte, 0, 32), 'c', 0)
	switch field, entry := w.ownTask(); {
	case field != "":
		w.shape[0] = 't'
		w.args.Add(field, entry, w.Token)
	case w.InTurn:
		w.args.Add(lastReceiptPrefix+w.store.conn.process, w.Token, w.Token)
	default:
		w.args.Add(receiptPrefix+w.Token, "1", w.Token)
		if w.Claim != nil {
			w.guard(tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID), w.Claim.holder)
		} else if w.starts() && !w.Queued {
			w.shape[0] = 'n'
		}
	}
	if w.Current != nil {
		w.guard(currentKey(w.partition), w.Current.Workflow, w.Current.value())
	}
	if w.starts() { // the ID of an archived run is taken
		w.guard(markersKey(w.partition, w.head.ID), w.head.ID, "")
	}
}

// fromTask reports whether the input came by one of this run's own tasks.
func (w *commitWriter) fromTask() bool { return w.shape[0] == 't' }

func (w *commitWriter) records(changes *step.Changes) {
	settled := SettledOf(w.head)
	watches := w.Watch && settled == Unsettled
	if watches && !w.starts() {
		w.op("watch").Add(w.store.conn.channel())
	}
	w.op("save").Data(changes.Put[0].Data).Int(int64(w.head.Seq))
	if watches && w.starts() {
		w.args.Add(watchersField, w.store.conn.channel())
	}
	if settled != Unsettled || changes.NeededSomeone {
		w.args.Add(settledField).Int(int64(settled))
	}
	if w.head.Paused {
		w.args.Add(pausedField).Int(int64(cmp.Or(w.head.Stepped, -1)))
	} else if changes.WasPaused {
		changes.Delete = append(changes.Delete, pausedField)
	}
	if slices.ContainsFunc(changes.Put, func(r step.Record) bool { return len(r.Data) > largeRecord }) {
		w.args.Add(largeField, "1")
	}
	w.barrier()
	for i, r := range changes.Put[1:] {
		w.nth(i, "put").Add(r.Field).Data(r.Data)
	}
	for i, field := range changes.Delete {
		w.nth(i, "delete").Add(field)
	}
}

// lists names each member once for the lists in a row that it joins or leaves.
func (w *commitWriter) lists(op string, all []step.Listing) {
	for i, l := range all {
		if i == 0 || l.At != all[i-1].At || l.ID != all[i-1].ID || w.opIsFull() {
			w.op(op).Write(appendMember(w.args.Buffer(), l))
		}
		w.args.Write(appendListKey(w.args.Buffer(), w.partition, l.List))
	}
}

// barrier tells post.lua which reports to hold. A run that has never branched
// has none.
func (w *commitWriter) barrier() {
	switch {
	case w.head.LastBranch == 0:
	case w.head.Members < 2:
		w.args.Add(barrierField, "0")
	case w.has(flow.SuperstepStarted):
		w.args.Add(barrierField).Int(int64(w.head.Superstep)).Add(awaitedField).Int(int64(w.head.Members))
	}
}

func (w *commitWriter) has(kind flow.EventType) bool {
	return slices.ContainsFunc(w.Plan.Events, func(e flow.Event) bool { return e.Type == kind })
}

func (w *commitWriter) events() error {
	for i := range w.Plan.Events {
		entry, err := appendEvent(w.args.Buffer(), &w.Plan.Events[i])
		if err != nil {
			return err
		}
		w.nth(i, "record").Write(entry)
	}
	return nil
}

func (w *commitWriter) tasks() error {
	for i := range w.Plan.Tasks {
		t := &w.Plan.Tasks[i]
		task, err := nodeTask(subjectOf(w.head), t)
		switch {
		case err != nil:
			return err
		case w.Keep != nil:
			w.keep(t, &task)
		case t.Due.IsZero():
			w.enqueue("enqueue", &task)
		case task.Retried > 0:
			w.enqueue("enqueue_at", &task).Add("retry", asynqx.Score(t.Due))
		default:
			w.enqueue("enqueue_at", &task).Add("scheduled", asynqx.Score(t.Due))
		}
		if w.Keep == nil && t.Call != nil && t.Call.Parked != "" {
			w.lineUp(&task, t.Call)
		}
	}
	for i := 0; i < len(w.Plan.Tasks) && w.Keep == nil; i++ {
		t := &w.Plan.Tasks[i]
		w.nth(i, "issue").Add(taskField(t.TaskID), taskEntry(t, QueueOf(t)))
	}
	w.useUpInput() // last, or Redis would delete the hash and make it again
	return nil
}

func (w *commitWriter) enqueue(op string, task *asynqx.Task) *redisx.Args {
	w.op(op).Add(task.Queue, task.ID)
	return w.args.Write(task.AppendMessage(w.args.Buffer(), w.partition))
}

func (w *commitWriter) revocations() error {
	for _, id := range w.Plan.Revoked {
		w.op("revoke").Add(taskField(id))
	}
	for _, id := range w.Plan.Recalled {
		report, err := jsonx.Marshal(&step.Report{TaskID: id, Lost: true})
		if err != nil {
			return err
		}
		w.op("revoke").Add(taskField(id)).Data(report)
	}
	return nil
}

// lineUp lists a parked task under its dependency, in the commit that issues it.
func (w *commitWriter) lineUp(task *asynqx.Task, c *step.Call) {
	w.op("line_up").Add(task.Queue, task.ID, linePrefix(w.partition)+task.Queue+" "+c.Parked).Int(c.Since)
	w.op("redis").Add("SADD", troubledKey(w.partition), c.Parked)
}

func (w *commitWriter) keep(t *step.Task, task *asynqx.Task) {
	w.kept = Kept{ID: task.ID, Message: task.Message(w.partition), State: w.State, Task: Payload{Subject: subjectOf(w.head), Task: *t}}
	w.kept.Claim = Claim{Subject: w.kept.Task.Subject, TaskID: t.TaskID, holder: taskEntry(t, task.Queue)}
	if t.Call != nil {
		w.kept.Claim.holder += " " + w.store.conn.Token()
	}
	w.op("keep").Add(task.Queue, task.ID).Data(w.kept.Message).Add(taskField(t.TaskID), w.kept.Claim.holder)
}

// family sends the plan's mail, and keeps each ancestor's count of the runs
// below it that need someone.
func (w *commitWriter) family(neededSomeone bool) error {
	for _, mail := range w.Plan.Mail {
		report, err := jsonx.Marshal(&mail.Report)
		if err != nil {
			return err
		}
		id, message := w.store.tasks.drainTask(Subject{Run: mail.To, Trace: w.head.Trace})
		w.op("mail").Add(mail.To).Data(report).Bool(mail.Report.Cancel).Add(id).Data(message)
	}
	if needs := w.head.NeedsSomeone(); needs != neededSomeone {
		for _, ancestor := range step.Ancestors(w.head.ID) {
			w.op("need").Add(ancestor).Bool(needs)
		}
	}
	return nil
}

// useUpInput deletes the task that brought the input.
func (w *commitWriter) useUpInput() {
	if w.fromTask() {
		w.op("use_up")
	} else if w.Claim != nil {
		w.op("redis").Add("HDEL", tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID))
	}
	if w.Drain != "" {
		w.op("redis").Add("LTRIM", mailKey(w.partition, w.head.ID)).Int(int64(w.Drained)).Int(-1)
	}
}

// drain has one follow where it is needed.
func (w *commitWriter) drain() {
	if w.Drain != "" || w.head.HasWork() || len(w.Plan.Recalled) > 0 {
		id, message := w.store.tasks.drainTask(subjectOf(w.head))
		w.op("drain").Bool(w.head.HasWork()).Add(id).Data(message)
	}
}

// check keeps the run among those to check on for as long as it has tasks. A
// run whose task has just reported is there already, and soon due.
func (w *commitWriter) check() {
	switch {
	case len(w.Plan.Tasks)+len(w.Plan.Recalled) == 0 && !w.head.HasWork():
		w.op("uncheck")
	case !w.fromTask():
		w.op("check")
	}
}
