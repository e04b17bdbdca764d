package transcript

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/testkit/randflow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

var runtimes = []struct {
	name string
	open func(*testing.T) runtime
}{
	{"redis", func(t *testing.T) runtime { return openRedis(t, true) }},
	{"redis-no-inline", func(t *testing.T) runtime { return openRedis(t, false) }},
	{"offthread", inMode(inproc.OffThread)},
	{"lockstep", inMode(inproc.Lockstep)},
	{"concurrent", inMode(inproc.Concurrent)},
}

type inprocRuntime struct {
	mode     inproc.Mode
	notifier tasks.Handler
}

func inMode(mode inproc.Mode) func(*testing.T) runtime {
	return func(t *testing.T) runtime {
		all := map[string]notify.Channel{}
		for name, channel := range channels(t) {
			all[name] = notify.Channel(channel)
		}
		return inprocRuntime{mode, stridetest.Must(notify.New(all, "", slog.Default()))(t).Handler()}
	}
}

func (r inprocRuntime) start(t *testing.T, workflows []*flow.Workflow, input json.RawMessage) (run, error) {
	w := stridetest.Must(inproc.Bind(workflows[0], inproc.Config{Actions: append(actions(), r.notifier), Children: workflows}))(t)
	started, err := r.mode.RunStreaming(t.Context(), w, input, inproc.WithStarter(starter))
	if err != nil {
		return nil, err
	}
	go func() {
		for range started.WatchStream(t.Context()) { // Lockstep needs a reader
		}
	}()
	return inprocRun{t, started}, nil
}

type inprocRun struct {
	t *testing.T
	*inproc.Run
}

func (r inprocRun) ctx() context.Context { return r.t.Context() }

func (r inprocRun) child(id string) (flow.Run, error) {
	child, err := r.Child(id)
	if err != nil {
		return flow.Run{}, err
	}
	return child.State(), nil
}

func (r inprocRun) settle() (run flow.Run, _ []flow.Event) {
	redistest.Eventually(r.t, "the run settles", func() bool {
		run = r.State()
		return !goesOnByItself(run, r.child)
	})
	return run, r.Events()
}

func (r inprocRun) decide(approval string, verdict flow.Verdict, d flow.Decision) error {
	return r.Decide(r.ctx(), approval, verdict, d)
}

func (r inprocRun) approval(id string) flow.ApprovalTask {
	for _, request := range r.Requests() {
		if request.ID == id {
			return *request.Approval
		}
	}
	return flow.ApprovalTask{}
}

func (r inprocRun) setProxy(p flow.Proxy) error { return r.SetProxy(p) }

func (r inprocRun) resubmit(s sentence) error {
	return r.Resubmit(r.ctx(), inproc.Resubmitting{Actor: s.Actor, Comment: s.Comment, Input: s.Data})
}

func (r inprocRun) withdraw(s sentence) error {
	return r.Withdraw(r.ctx(), inproc.Withdrawing{Actor: s.Actor, Comment: s.Comment})
}

func (r inprocRun) signal(name string, body json.RawMessage, key string) error {
	return r.Signal(r.ctx(), name, inproc.Signalling{Body: body, Key: key})
}

func (r inprocRun) cancel() error { return r.Cancel(r.ctx(), inproc.Cancellation{Actor: operator}) }

func (r inprocRun) retry(vars json.RawMessage) error {
	return r.Retry(r.ctx(), inproc.Retrying{Actor: operator, Vars: vars})
}

func (r inprocRun) skip(result json.RawMessage) error {
	return r.Skip(r.ctx(), inproc.Skipping{Actor: operator, Result: result})
}

func TestRandomGraphsEndAlikeOnEveryRuntime(t *testing.T) {
	opened := make([]runtime, len(runtimes))
	for i, r := range runtimes {
		opened[i] = r.open(t)
	}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			workflow := randflow.New(seed, randflow.Options{})
			var want flow.Run
			for i, r := range opened {
				got := approveToTheEnd(t, stridetest.Must(r.start(t, []*flow.Workflow{workflow}, fmt.Appendf(nil, `{"n":%d}`, seed)))(t))
				if i == 0 {
					want = got
				}
				vars, wantVars := jsonx.Object(got.Vars), jsonx.Object(want.Vars)
				if got.Status != flow.Completed || !slices.Equal(vars, wantVars) || !slices.Equal(got.Output, want.Output) {
					t.Fatalf("on %s it is %s with %s, and on %s with %s\n%s",
						runtimes[i].name, got.Status, vars, runtimes[0].name, wantVars, workflow.Definition())
				}
			}
		})
	}
}

func approveToTheEnd(t *testing.T, r run) flow.Run {
	for {
		state, _ := r.settle()
		if state.Status != flow.Waiting {
			return state
		}
		for _, wait := range state.WaitingOn {
			if err := r.decide(wait.ID, flow.Approve, flow.Decision{Actor: flow.Actor{Name: randflow.Approver}}); err != nil {
				t.Fatal(err)
			}
		}
	}
}
