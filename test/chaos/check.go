package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/flow"
)

// Property is a promise that the checker holds a deployment to.
type Property string

// The properties.
const (
	Answered       Property = "every command is acknowledged in the end, and no answer is a 500"
	StartsEnd      Property = "every acknowledged start ends with the right output"
	DecisionsStand Property = "every acknowledged decision and signal stands, once"
	OneResult      Property = "no result is committed twice"
	OneResultSeen  Property = "the world sees a run go on from one result of each call"
	OneKey         Property = "each external effect has one key of its own"
	RightEffects   Property = "the external effects are those of the run's outcome"
	Compensated    Property = "a cancelled run's calls are undone, latest first"
	OneAttempt     Property = "a call with one attempt is made at most once"
	NoEarlyTimer   Property = "no timer fires early"
	NothingLeft    Property = "no key or task is left behind"
)

// Report is what the checker found. Its counts show whether the faults bit.
type Report struct {
	Violations map[Property][]string

	Runs, Decisions, Effects, Calls int
	Unknown                         int           // attempts of unknown outcome
	Requeued                        int           // tasks that were lost, or run early
	SlowestStart                    time.Duration // from the first try to the acknowledgement
}

func (r Report) String() string {
	return fmt.Sprintf("%d runs, %d decisions, %d effects in %d calls, %d attempts of unknown outcome, %d tasks reissued, slowest start %v",
		r.Runs, r.Decisions, r.Effects, r.Calls, r.Unknown, r.Requeued, r.SlowestStart.Round(100*time.Millisecond))
}

func (l *Load) object(p Property, subject, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report.Violations[p] = append(l.report.Violations[p], subject+": "+fmt.Sprintf(format, args...))
}

// Check is called once the faults have ended. It gives the runs that long to end too.
func (l *Load) Check(ctx context.Context, patience time.Duration) Report {
	settling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(settling, l.stop)()
	l.Allow(len(l.runs))
	l.calm.Store(true)
	l.drivers.Wait()
	var left []string
	poll(settling, func() bool {
		left = l.leftovers(ctx)
		return len(left) == 0
	})
	for _, key := range left {
		l.object(NothingLeft, key, "it is still in Redis")
	}
	var checks errgroup.Group
	checks.SetLimit(8)
	for _, r := range l.runs {
		checks.Go(func() error { return l.checkRun(ctx, r) })
	}
	if err := checks.Wait(); err != nil {
		l.object(Answered, "the checker", "%v", err)
	}
	l.checkKeys()
	return l.report
}

func (l *Load) checkRun(ctx context.Context, r *run) error {
	if !r.acknowledged {
		return nil // its driver has objected
	}
	v, err := l.read(ctx, r.id)
	if errors.Is(err, flow.ErrNotFound) {
		l.object(StartsEnd, r.id, "it is lost")
		return nil
	} else if err != nil {
		return err
	}
	want := r.kind.expect(r)
	var output []string
	_ = json.Unmarshal([]byte(l.bank.cite(string(v.Output))), &output) // anything else is not what is wanted
	if v.Status != want.status || want.output != nil && !slices.Equal(output, want.output) {
		l.object(StartsEnd, r.id, "it is %s with %s, and should be %s with %q; it waits on %+v", v.Status, v.Output, want.status, want.output, v.WaitingOn)
	}
	history, err := l.checkHistory(ctx, r.id, v)
	l.bank.mu.Lock()
	defer l.bank.mu.Unlock()
	done := l.bank.runs[r.id]
	l.checkEffects(r, done, want)
	if r.kind.check != nil {
		r.kind.check(l, r, done, history)
	}
	return err
}

func (l *Load) checkEffects(r *run, done effects, want outcome) {
	for name := range want.amounts {
		if !want.optional && done[name].firstTaken().IsZero() {
			l.object(RightEffects, r.id, "%s did not happen", name)
		}
	}
	for name, e := range done {
		if amount, wanted := want.amounts[name]; !wanted || slices.ContainsFunc(e.calls, func(c call) bool { return c.amount != amount }) {
			l.object(RightEffects, r.id, "%s was called as %+v", name, e.calls)
		}
		if len(e.cited) > 1 {
			l.object(OneResultSeen, r.id, "the run went on from calls %v of %s", slices.Sorted(maps.Keys(e.cited)), name)
		}
	}
}

type event struct {
	Seq, Branch                 int
	Type, Node, Actor, Decision string
	Error                       struct{ Kind string }
}

func ofType(history []event, kind string) []event {
	return slices.DeleteFunc(slices.Clone(history), func(e event) bool { return e.Type != kind })
}

// final are the events that a node has one of at most, as no workflow here loops.
var final = map[string]string{
	"run.started": "start", "run.ended": "end", "node.completed": "result", "node.late": "result", "node.skipped": "result",
	"compensation.completed": "compensation", "branches.joined": "merge",
}

// checkHistory checks a run's and its children's, and returns the run's.
func (l *Load) checkHistory(ctx context.Context, id string, v view) ([]event, error) {
	var history struct{ Items []event }
	if err := l.send(ctx, http.MethodGet, "/v1/runs/"+id+"/events?limit=1000", "", &history); err != nil {
		return nil, err
	}
	seen, unknown := map[string]bool{}, 0
	for _, e := range history.Items {
		if place := fmt.Sprintf("%s of %q on branch %d", final[e.Type], e.Node, e.Branch); seen[place] {
			l.object(OneResult, id, "event %d is a second %s", e.Seq, place)
		} else {
			seen[place] = final[e.Type] != ""
		}
		if e.Type == "node.failed" && e.Error.Kind == "outcome_unknown" {
			unknown++
		}
	}
	if v.ended() && len(history.Items) != v.Seq {
		l.object(OneResult, id, "its state has had %d events, and its history has %d", v.Seq, len(history.Items))
	}
	l.mu.Lock()
	l.report.Unknown += unknown
	l.report.Requeued += len(ofType(history.Items, "node.requeued"))
	l.mu.Unlock()
	for _, child := range v.Children {
		childView, err := l.read(ctx, child)
		if err == nil {
			_, err = l.checkHistory(ctx, child, childView)
		}
		if err != nil {
			return nil, err
		}
	}
	return history.Items, nil
}

func (l *Load) checkKeys() {
	l.bank.mu.Lock()
	defer l.bank.mu.Unlock()
	owners := map[string]string{}
	for _, r := range l.runs {
		l.report.Runs++
		l.report.SlowestStart = max(l.report.SlowestStart, r.startTook)
		l.report.Decisions += len(r.voters)
		for name, e := range l.bank.runs[r.id] {
			l.report.Effects++
			l.report.Calls += len(e.calls)
			key, effect := e.calls[0].key, r.id+"/"+name
			if strings.TrimSpace(key) == "" || slices.ContainsFunc(e.calls, func(c call) bool { return c.key != key }) {
				l.object(OneKey, effect, "it was called as %+v", e.calls)
			} else if other, taken := owners[key]; taken {
				l.object(OneKey, effect, "it shares its key with %s", other)
			}
			owners[key] = effect
		}
	}
}
