package inproc

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/stride/stride/flow"
)

// clock holds a family's sleeping jobs, behind one alarm.
type clock struct {
	timers  timerHeap
	serial  int
	alarm   *time.Timer
	alarmAt time.Time // zero while the alarm is off

	// logical orders the timers of Lockstep. It moves only when one fires, as if
	// calls, readers and people took no time.
	logical       time.Time
	firstDeadline time.Time // none is due before it

	simulated time.Time // zero for the wall clock
	horizon   time.Time // how far the simulated clock is to advance
}

type timer struct {
	job        *job
	due, order time.Time
	serial     int
	index      int
}

func (c *clock) now() time.Time {
	if c.simulated.IsZero() {
		return time.Now()
	}
	return c.simulated
}

func (c *clock) hasDue() bool {
	return len(c.timers) > 0 && !c.timers[0].due.After(latest(c.now(), c.horizon))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// delay puts to sleep the job of a plan that was made at the given time.
func (f *family) delay(j *job, now time.Time) {
	c := &f.clock
	if !c.simulated.IsZero() {
		j.setLive(j.run.history.event(j.Dispatch).Type == flow.NodeFailed) // only back-offs are skipped
	}
	if j.kind == deadlineJob && (c.firstDeadline.IsZero() || j.Due.Before(c.firstDeadline)) {
		c.firstDeadline = j.Due
	}
	if f.lockstep {
		f.scheduleInOrder(j, j.Due, c.logicalDue(j, now))
	} else {
		f.schedule(j, j.Due)
	}
}

func (c *clock) logicalDue(j *job, now time.Time) time.Time {
	if c.logical.IsZero() {
		c.logical = now.Truncate(time.Millisecond)
	}
	if node := j.run.graph.Node(j.Node); !j.Notice && node.Timer != nil && node.Timer.Until != nil && j.Due.After(now) {
		return j.Due
	}
	// Due was rounded up to a millisecond.
	return c.logical.Add(max(j.Due.Sub(now)-j.Jitter, 0).Truncate(time.Millisecond))
}

func (f *family) schedule(j *job, due time.Time) { f.scheduleInOrder(j, due, due) }

func (f *family) scheduleInOrder(j *job, due, order time.Time) {
	f.clock.serial++
	j.phase, j.timer = sleeping, &timer{job: j, due: due, order: order, serial: f.clock.serial}
	heap.Push(&f.clock.timers, j.timer)
}

func (c *clock) remove(t *timer) { heap.Remove(&c.timers, t.index) }

// fireNext readies the jobs that come first in order, if their time has come.
func (f *family) fireNext() bool {
	c := &f.clock
	skips := !c.simulated.IsZero() && f.live > 0 && len(c.timers) > 0
	if f.closed || !skips && !c.hasDue() {
		return false
	}
	first := c.timers[0]
	if !c.simulated.IsZero() {
		c.simulated = latest(c.simulated, first.due)
	}
	c.logical = latest(c.logical, first.order)
	var fired []*timer
	for len(c.timers) > 0 && c.timers[0].order.Equal(first.order) {
		fired = append(fired, heap.Pop(&c.timers).(*timer))
	}
	slices.SortFunc(fired, func(a, b *timer) int { return cmp.Compare(a.serial, b.serial) })
	for _, t := range fired {
		t.job.makeReady()
	}
	return true
}

// expireDeadlines applies those that have passed, so that no command gets in
// after one merely because nobody was driving the run.
func (f *family) expireDeadlines() {
	c, now := &f.clock, f.clock.now()
	if c.firstDeadline.IsZero() || now.Before(c.firstDeadline) {
		return
	}
	c.firstDeadline = time.Time{}
	var passed []*job
	for _, r := range f.runs() {
		for j := range r.jobs.all() {
			switch {
			case j.kind != deadlineJob:
			case !j.Due.After(now):
				passed = append(passed, j)
			case c.firstDeadline.IsZero() || j.Due.Before(c.firstDeadline):
				c.firstDeadline = j.Due
			}
		}
	}
	slices.SortFunc(passed, func(a, b *job) int { return cmp.Compare(a.timer.serial, b.timer.serial) })
	for _, j := range passed {
		j.revoke()
		j.deliver(j.done())
	}
	f.conclude()
}

// setAlarm keeps the alarm set for the first timer, and off if there is none.
func (f *family) setAlarm() {
	c := &f.clock
	var due time.Time
	if len(c.timers) > 0 && c.simulated.IsZero() && !f.closed {
		due = c.timers[0].due
	}
	switch {
	case due.Equal(c.alarmAt):
	case due.IsZero():
		c.alarm.Stop()
	case c.alarm == nil:
		c.alarm = time.AfterFunc(time.Until(due), f.fireTimers)
	default:
		c.alarm.Reset(time.Until(due))
	}
	c.alarmAt = due
}

// fireTimers takes the lock. In Lockstep it only wakes whoever drives.
func (f *family) fireTimers() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for !f.lockstep && f.fireNext() {
	}
	if !f.clock.hasDue() {
		f.clock.alarmAt = time.Time{} // if the wall clock was set back, fire again
	}
	f.conclude()
	f.drive()
}

// timerHeap has, of the timers that come first in order, the last to be due on top.
type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return cmp.Or(h[i].order.Compare(h[j].order), h[j].due.Compare(h[i].due)) < 0
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(t any) {
	t.(*timer).index = len(*h)
	*h = append(*h, t.(*timer))
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return t
}
