package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
)

const (
	// largeRecord is the size past which a run is no longer loaded whole.
	largeRecord = 4 << 10
	// maxWords lets a byte count the words of an operation. It is even, so that
	// pairs stay together.
	maxWords = 250
)

const shapeArg = 2

// commitWriter builds the arguments of commit.lua.
type commitWriter struct {
	Commit
	store     *Store
	partition *queue.Partition
	head      *step.Head

	args  []any
	shape []byte
	bytes int
	kept  Kept
}

// operations are those of operations.lua. A commit names each by its place here,
// as every word that it sends costs Redis time.
var operations = []string{
	"put", "record", "list", "unlist", "issue", "use_up", "enqueue", "keep", "tell", "check", "uncheck", "finish",
	"delete", "watch", "enqueue_at", "line_up", "revoke", "drain", "mail", "need", "redis",
}

var luaOperations = "local operation_names = { '" + strings.Join(operations, "', '") + "' }\n"

func (w *commitWriter) op(name string, words ...any) {
	w.args, w.shape = append(w.args, words...), append(w.shape, byte(1+slices.Index(operations, name)), byte(len(words)))
}

func (w *commitWriter) guard(key, field, value string) {
	w.args = append(w.args, key, field, value)
	w.shape[1]++
}

// each adds an operation, in as many parts as its words need.
func (w *commitWriter) each(name string, words []any) {
	for part := range slices.Chunk(words, maxWords) {
		w.op(name, part...)
	}
}

// fromTask reports whether the input came by one of this run's own tasks.
func (w *commitWriter) fromTask() bool {
	return w.Claim != nil && w.Claim.Run == w.head.ID || w.Drain != ""
}

func (w *commitWriter) starts() bool { return w.head.Seq == len(w.Plan.Events) }

func (w *commitWriter) header() {
	w.args = append(make([]any, 0, 48), w.head.ID, w.head.Seq-len(w.Plan.Events), nil)
	kind := byte('c')
	switch {
	case w.Drain != "":
		kind, w.args = 't', append(w.args, drainField, w.Drain)
	case w.fromTask():
		kind, w.args = 't', append(w.args, taskField(w.Claim.TaskID), w.Claim.holder)
	case w.starts() && !w.Queued && w.Claim == nil:
		kind = 'n'
	}
	w.args, w.shape = append(w.args, w.Token), append(make([]byte, 0, 32), kind, 0)
	if w.Claim != nil && !w.fromTask() {
		w.guard(tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID), w.Claim.holder)
	}
	if w.Current != nil {
		w.guard(currentKey(w.partition), w.Current.Workflow, w.Current.value())
	}
	if w.starts() && w.head.Parent == "" { // the ID of an archived run is taken
		w.guard(markersKey(w.partition, w.head.ID), w.head.ID, "")
	}
}

func (w *commitWriter) records(changes *step.Changes) {
	put := append(make([]any, 0, 16+2*len(changes.Put)), versionField, w.head.Seq)
	if settled := SettledOf(w.head); settled != Unsettled || changes.NeededSomeone {
		put = append(put, settledField, int(settled))
	}
	if w.head.Paused {
		put = append(put, pausedField, cmp.Or(w.head.Stepped, -1))
	} else if changes.WasPaused {
		changes.Delete = append(changes.Delete, pausedField)
	}
	large := false
	for _, r := range changes.Put {
		put = append(put, r.Field, r.Data)
		w.bytes += len(r.Data)
		large = large || len(r.Data) > largeRecord
	}
	if large {
		put = append(put, largeField, 1)
	}
	switch {
	case !w.Watch || SettledOf(w.head) != Unsettled:
	case w.starts():
		put = append(put, watchersField, w.store.channel())
	default:
		w.op("watch", w.store.channel())
	}
	w.each("put", w.barrier(put))

	deleted := make([]any, len(changes.Delete))
	for i, field := range changes.Delete {
		deleted[i] = field
	}
	w.each("delete", deleted)
	w.lists("unlist", changes.Unlist)
	w.lists("list", changes.List)
	if w.head.Final != "" {
		w.op("finish", w.head.Ended)
	}
}

// lists names each member once for the lists in a row that it joins or leaves.
func (w *commitWriter) lists(op string, all []step.Listing) {
	for i, l := range all {
		if i == 0 || l.At != all[i-1].At || l.ID != all[i-1].ID || w.shape[len(w.shape)-1] > maxWords {
			w.op(op, listMember(l))
		}
		w.args = append(w.args, listKey(w.partition, l.List))
		w.shape[len(w.shape)-1]++
	}
}

// barrier tells post.lua which reports to hold. A run that has never branched
// has none.
func (w *commitWriter) barrier(put []any) []any {
	switch {
	case w.head.LastBranch == 0:
		return put
	case w.head.Members < 2:
		return append(put, barrierField, 0)
	case w.has(flow.SuperstepStarted):
		return append(put, barrierField, w.head.Superstep, awaitedField, w.head.Members)
	default:
		return put
	}
}

func (w *commitWriter) has(kind flow.EventType) bool {
	return slices.ContainsFunc(w.Plan.Events, func(e flow.Event) bool { return e.Type == kind })
}

func (w *commitWriter) events() error {
	entries := make([]any, len(w.Plan.Events))
	for i := range w.Plan.Events {
		entry, err := encodeEvent(&w.Plan.Events[i])
		if err != nil {
			return err
		}
		entries[i] = entry
		w.bytes += len(entry)
	}
	w.each("record", entries)
	return nil
}

func (w *commitWriter) tasks() error {
	entries := make([]any, 0, 2*len(w.Plan.Tasks))
	for i := range w.Plan.Tasks {
		t := &w.Plan.Tasks[i]
		task, err := nodeTask(subjectOf(w.head), t)
		if err != nil {
			return err
		}
		message := task.Message(w.partition)
		w.bytes += len(message)
		if w.Keep != nil {
			w.keep(t, &task, message)
			continue
		}
		entries = append(entries, taskField(t.TaskID), taskEntry(t, task.Queue))
		switch {
		case t.Due.IsZero():
			w.op("enqueue", task.Queue, task.ID, message)
		case task.Retried > 0:
			w.op("enqueue_at", task.Queue, task.ID, message, "retry", queue.Score(t.Due))
		default:
			w.op("enqueue_at", task.Queue, task.ID, message, "scheduled", queue.Score(t.Due))
		}
		if t.Call != nil && t.Call.Parked != "" {
			w.lineUp(&task, t.Call)
		}
	}
	w.each("issue", entries)
	w.useUpInput() // last, or Redis would delete the hash and make it again
	return nil
}

func (w *commitWriter) revocations() error {
	for _, id := range w.Plan.Revoked {
		w.op("revoke", taskField(id))
	}
	for _, id := range w.Plan.Recalled {
		report, err := jsonx.Marshal(&step.Report{TaskID: id, Lost: true})
		if err != nil {
			return err
		}
		w.op("revoke", taskField(id), report)
	}
	return nil
}

// lineUp lists a parked task under its dependency, in the commit that issues it.
func (w *commitWriter) lineUp(task *queue.Task, c *step.Call) {
	w.op("line_up", task.Queue, task.ID, linePrefix(w.partition)+task.Queue+" "+c.Parked, c.Since)
	w.op("redis", "SADD", troubledKey(w.partition), c.Parked)
}

func (w *commitWriter) keep(t *step.Task, task *queue.Task, message []byte) {
	w.kept = Kept{ID: task.ID, Message: message, State: w.State, Task: Payload{Subject: subjectOf(w.head), Task: *t}}
	w.kept.Claim = Claim{Subject: w.kept.Task.Subject, TaskID: t.TaskID, holder: taskEntry(t, task.Queue)}
	if t.Call != nil {
		w.kept.Claim.holder += " " + w.store.Token()
	}
	w.op("keep", task.Queue, task.ID, message, taskField(t.TaskID), w.kept.Claim.holder)
}

// family sends the plan's mail, and keeps each ancestor's count of the runs
// below it that need someone.
func (w *commitWriter) family(neededSomeone bool) error {
	for _, mail := range w.Plan.Mail {
		report, err := jsonx.Marshal(&mail.Report)
		if err != nil {
			return err
		}
		w.bytes += len(report)
		id, message := w.store.drainTask(Subject{Run: mail.To, Trace: w.head.Trace})
		w.op("mail", mail.To, report, mail.Report.Cancel, id, message)
	}
	if needs := w.head.NeedsSomeone(); needs != neededSomeone {
		for _, ancestor := range step.Ancestors(w.head.ID) {
			w.op("need", ancestor, needs)
		}
	}
	return nil
}

// tell wakes those who wait for a run that has settled. A small run goes with
// the message, which saves them a read.
func (w *commitWriter) tell() (err error) {
	if SettledOf(w.head) == Unsettled {
		return nil
	}
	var view []byte
	if w.State.Loaded() && w.bytes < largeRecord && w.head.Children == 0 {
		var run flow.Run
		if run, err = w.State.Run(); err == nil {
			view, err = jsonx.Marshal(&run)
		}
	}
	w.op("tell", append([]byte(w.head.ID+viewSeparator), view...))
	return err
}

// useUpInput deletes the task that brought the input.
func (w *commitWriter) useUpInput() {
	switch {
	case w.Drain != "":
		w.op("use_up")
		w.op("redis", "LTRIM", mailKey(w.partition, w.head.ID), w.Drained, -1)
	case w.fromTask():
		w.op("use_up")
	case w.Claim != nil:
		w.op("redis", "HDEL", tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID))
	}
}

// drain has one follow where it is needed.
func (w *commitWriter) drain() {
	if w.Drain != "" || w.head.HasWork() || len(w.Plan.Recalled) > 0 {
		id, message := w.store.drainTask(subjectOf(w.head))
		w.op("drain", w.head.HasWork(), id, message)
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
