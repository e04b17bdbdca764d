package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
)

var commitScript = script(queue.Library+luaKeys, "turn", "drain", "commit")

// ErrOutdated says that another version of the workflow has become current.
var ErrOutdated = errors.New("the definition is not current")

const (
	// largeRecord is the size past which a run is no longer loaded whole.
	largeRecord = 4 << 10
	// maxWords lets a byte count the words of an operation. It is even, so that
	// pairs stay together.
	maxWords = 250
)

// Commit is a step to save. With no Claim or Drain, its input was a command.
type Commit struct {
	State *step.State
	Plan  *step.Plan
	Token string // see Loading

	// Claim is on the task whose report was the input or, for the first step of a
	// child run, on the parent's task that asked for the child.
	Claim *Claim
	// Keep, if not nil, asks for the plan's one task to be claimed by this process
	// and made active. The commit fills it in if it did so.
	Keep *Kept

	Drain   string // the drain task's ID
	Drained int    // how many reports it read

	Current *Revision // for a start: the revision that must still be current
	Watch   bool      // tell this process when the run settles

	// Queued says that a start came by a task, which a full Redis has already taken.
	Queued bool
	// Confirm has replicas confirm the commit. It is for input that a caller is
	// told has been taken.
	Confirm bool
}

// Commit saves a step whole or not at all. Besides the errors of Redis, it
// returns ErrRace, ErrStale, ErrOutdated or flow.ErrUnconfirmed.
// Trying again is safe.
func (s *Store) Commit(ctx context.Context, c Commit) error {
	changes, err := c.State.Changes()
	if err != nil {
		return err
	}
	head := &c.State.Head
	p := s.PartitionOf(head.ID)
	w := commitWriter{Commit: c, store: s, partition: p, head: head, keys: runKeys(p, head.ID), now: p.Now(ctx)}
	w.header()
	w.useUpInput()
	w.records(&changes)
	if err := errors.Join(w.events(), w.tasks(), w.family(changes.NeededSomeone), w.tell()); err != nil {
		return err
	}
	w.drain()
	w.check()
	w.args[countsArg] = w.counts

	conn := s.connFor(w.bytes)
	var confirming *queue.Confirming
	if c.Confirm {
		if confirming, err = s.confirming(ctx, p); err != nil {
			return err
		} else if confirming != nil {
			conn = confirming
		}
	}
	reply, err := commitScript.Run(ctx, p, conn, w.keys, w.args...).Text()
	switch {
	case reply == "ok" && confirming != nil:
		return confirming.Err
	case reply == "ok":
		return nil
	case reply == "conflict":
		return ErrRace
	case reply == "kept", c.Keep != nil && s.holds(ctx, &w.kept.Claim): // the first reply may have been lost
		c.State.Saved(&changes)
		*c.Keep = w.kept
		return nil
	case err != nil:
		return err
	case reply == currentKey(p):
		return ErrOutdated
	case reply == markersKey(p, head.ID):
		return ErrRace
	default:
		return ErrStale
	}
}

const countsArg = 4

// commitWriter builds the arguments of commit.lua.
type commitWriter struct {
	Commit
	store     *Store
	partition *queue.Partition
	head      *step.Head
	keys      []string
	now       time.Time

	args   []any
	counts []byte // of each operation's words
	bytes  int
	kept   Kept
}

func (w *commitWriter) op(words ...any) {
	w.args, w.counts = append(w.args, words...), append(w.counts, byte(len(words)))
}

func (w *commitWriter) guard(key, field, value string) {
	w.args = append(w.args, "guard", key, field, value)
}

// each adds a command on a key, in as many parts as its words need.
func (w *commitWriter) each(command, key any, words []any) {
	for part := range slices.Chunk(words, maxWords) {
		w.args, w.counts = append(append(w.args, command, key), part...), append(w.counts, byte(len(part)+2))
	}
}

// fromTask reports whether the input came by one of this run's own tasks.
func (w *commitWriter) fromTask() bool {
	return w.Claim != nil && w.Claim.Run == w.head.ID || w.Drain != ""
}

func (w *commitWriter) starts() bool { return w.head.Seq == len(w.Plan.Events) }

func (w *commitWriter) header() {
	// A task's own entry shows whether its report is in; a command is known by its token.
	w.args = append(make([]any, 0, 64), w.head.ID, w.head.Seq-len(w.Plan.Events), w.Token, !w.fromTask(), nil)
	w.counts = make([]byte, 0, 16)
	if w.Claim != nil {
		w.guard(tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID), w.Claim.holder)
	}
	if w.Drain != "" {
		w.guard(w.keys[1], drainField, w.Drain)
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
	w.each("HSET", w.keys[0], w.barrier(put))

	deleted := make([]any, len(changes.Delete))
	for i, field := range changes.Delete {
		deleted[i] = field
	}
	w.each("HDEL", w.keys[0], deleted)
	w.lists("unlist", changes.Unlist)
	w.lists("list", changes.List)
	if w.head.Final != "" {
		w.op("ZADD", endedKey(w.partition), w.head.Ended, w.head.ID)
	}
}

// lists names each member once for the lists in a row that it joins or leaves.
func (w *commitWriter) lists(op string, all []step.Listing) {
	for i, l := range all {
		if i == 0 || l.At != all[i-1].At || l.ID != all[i-1].ID || w.counts[len(w.counts)-1] > maxWords {
			w.op(op, listMember(l))
		}
		w.args = append(w.args, listKey(w.partition, l.List))
		w.counts[len(w.counts)-1]++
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
	w.each("RPUSH", eventsKey(w.partition, w.head.ID), entries)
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
			w.op("enqueue", task.Queue, task.ID, message, w.now.UnixNano())
		case task.Retried > 0:
			w.op("enqueue_at", task.Queue, task.ID, message, "retry", queue.Score(t.Due))
		default:
			w.op("enqueue_at", task.Queue, task.ID, message, "scheduled", queue.Score(t.Due))
		}
		if t.Call != nil && t.Call.Parked != "" {
			w.lineUp(&task, t.Call)
		}
	}
	w.each("HSET", w.keys[1], entries)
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
	w.op("SADD", troubledKey(w.partition), c.Parked)
}

func (w *commitWriter) keep(t *step.Task, task *queue.Task, message []byte) {
	w.kept = Kept{ID: task.ID, Message: message, State: w.State, Task: Payload{Subject: subjectOf(w.head), Task: *t}}
	w.kept.Claim = Claim{Subject: w.kept.Task.Subject, TaskID: t.TaskID, holder: taskEntry(t, task.Queue)}
	if t.Call != nil {
		w.kept.Claim.holder += " " + w.store.Token()
	}
	w.op("keep", task.Queue, task.ID, message, w.now.UnixNano(), queue.LeaseEnd(w.now), taskField(t.TaskID), w.kept.Claim.holder)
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
		w.op("mail", mail.To, report, mail.Report.Cancel, id, message, w.now.UnixNano(), w.now.Add(checkEvery).Unix())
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

// useUpInput deletes the task that brought the input. It comes first, because a
// full Redis lets a script go on whose first write takes no memory: only a new
// run is to be refused.
func (w *commitWriter) useUpInput() {
	switch {
	case w.Claim != nil:
		w.op("HDEL", tasksKey(w.partition, w.Claim.Run), taskField(w.Claim.TaskID))
	case w.Drain != "":
		w.op("HDEL", w.keys[1], drainField)
		w.op("LTRIM", w.keys[2], w.Drained, -1)
	case !w.starts() || w.Queued:
		w.op("HDEL", w.keys[0], turnField)
	}
}

// drain has one follow where it is needed.
func (w *commitWriter) drain() {
	if w.Drain != "" || w.head.HasWork() || len(w.Plan.Recalled) > 0 {
		id, message := w.store.drainTask(subjectOf(w.head))
		w.op("drain", w.head.HasWork(), id, message, w.now.UnixNano())
	}
}

// check keeps the run among those to check on for as long as it has tasks. A
// run whose task has just reported is there already, and soon due.
func (w *commitWriter) check() {
	switch {
	case len(w.Plan.Tasks)+len(w.Plan.Recalled) == 0 && !w.head.HasWork():
		w.op("uncheck")
	case !w.fromTask():
		w.op("ZADD", checksKey(w.partition), "LT", w.now.Add(checkEvery).Unix(), w.head.ID)
	}
}
