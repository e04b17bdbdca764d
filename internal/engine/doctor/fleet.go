package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
)

// maxSkew is far above the error of a reading, which is a round trip to Redis.
const maxSkew = 2 * time.Second

// fleet is the processes, and what is asked of them.
type fleet struct {
	alive  []flow.Process
	queues []flow.Queue
	demand
}

func readFleet(ctx context.Context, e *engine.Engine) (f fleet, err error) {
	if f.alive, err = e.Store.Processes.Processes(ctx); err != nil {
		return f, err
	}
	if f.queues, err = e.QueuesServed(ctx, f.alive); err != nil {
		return f, err
	}
	f.users = map[need][]string{}
	err = e.EachCurrent(ctx, f.addWorkflow)
	return f, err
}

// acceptsLoss reports whether every live process was told that Redis is a throwaway.
func (f *fleet) acceptsLoss() bool {
	return len(f.alive) > 0 && !slices.ContainsFunc(f.alive, func(p flow.Process) bool { return !p.ThrowawayRedis })
}

func nameOf(p *flow.Process) string { return fmt.Sprintf("%s %d on %s", p.Role, p.PID, p.Host) }

func (f *fleet) checkProcesses(r *report) string {
	roles, versions, halted := map[flow.ProcessRole]int{}, []string{}, map[string][]string{}
	for _, p := range f.alive {
		roles[p.Role]++
		versions = append(versions, p.Version)
		if p.Halted != "" {
			halted[p.Halted] = append(halted[p.Halted], nameOf(&p))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(halted)) {
		cause, fix := cutFix(reason)
		r.add(flow.LevelFail, fix, "in %s, %s", some(halted[reason]), cause)
	}
	if roles[flow.Scheduler] == 0 {
		r.add(flow.LevelFail, "start a scheduler; if it stops, its log says why", "no scheduler is alive, so no timer fires and runs stall")
	}
	if versions = slices.Compact(slices.Sorted(slices.Values(versions))); len(versions) > 1 {
		r.add(flow.LevelWarn, "finish the upgrade", "the processes are of different versions: %s", some(versions))
	}
	return count(roles[flow.Scheduler], "scheduler") + " and " + count(roles[flow.Worker], "worker") + " are alive"
}

// cutFix splits the reason for a halt, which ends with what to do.
func cutFix(reason string) (cause, fix string) {
	if i := strings.LastIndex(reason, ": "); i >= 0 {
		return reason[:i], reason[i+len(": "):]
	}
	return reason, "see its log"
}

// checkClocks only warns: timers and leases go by Redis's clock.
func (f *fleet) checkClocks(r *report) string {
	for _, p := range f.alive {
		offset, side := time.Duration(p.ClockOffsetMS)*time.Millisecond, "ahead of"
		if offset < 0 {
			side = "behind"
		}
		if offset.Abs() > maxSkew {
			r.add(flow.LevelWarn, "run NTP on both machines; timers go by Redis's clock, but logs, traces and logins by the process's",
				"the clock of %s is %v %s Redis's", nameOf(&p), offset.Abs().Round(time.Second), side)
		}
	}
	return fmt.Sprintf("no process is more than %v from Redis's clock", maxSkew)
}

func startWorker(queue string) string { return "start a worker with STRIDE_QUEUES=" + queue }

func (f *fleet) checkQueues(r *report) string {
	for _, q := range f.queues {
		waiting := q.Pending + q.Active + q.Scheduled + q.Retry
		// checkProcesses reports halted workers, and a missing scheduler.
		served := slices.ContainsFunc(f.alive, func(p flow.Process) bool { return slices.Contains(p.Queues, q.Name) })
		if waiting > 0 && !served && q.Name != string(flow.Scheduler) {
			r.add(flow.LevelFail, startWorker(q.Name), "queue %q has %s and no worker", q.Name, count(waiting, "task"))
		}
		if q.Paused {
			r.add(flow.LevelWarn, "resume it in the monitor, at /asynq/", "queue %q is paused, with %s", q.Name, count(waiting, "task"))
		}
	}
	return "no queue is paused, or has tasks and no worker"
}
