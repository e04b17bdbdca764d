package transcript

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/worker"
)

const (
	starter  = "sam"
	operator = "ops"
)

type redisRuntime struct{ *stridetest.Fleet }

func openRedis(t *testing.T, inline bool) runtime {
	f := stridetest.New(t)
	f.DisableInline = !inline
	f.AddScheduler()
	f.AddWorker(worker.Config{Actions: actions(), Channels: channels(t)})
	return redisRuntime{f}
}

func (r redisRuntime) start(t *testing.T, workflows []*flow.Workflow, input json.RawMessage) (run, error) {
	f := r.In(t)
	for _, w := range workflows {
		stridetest.Must(f.Publish(f.Context(), w))(t)
	}
	started, err := f.Start(f.Context(), workflows[0].Name(), input, client.WithStarter(starter))
	return redisRun{f, started.ID}, err
}

type redisRun struct {
	*stridetest.Fleet
	id string
}

func goesOnByItself(run flow.Run, read func(id string) (flow.Run, error)) bool {
	return run.Status == flow.Running || slices.ContainsFunc(run.WaitingOn, func(wait flow.Wait) bool {
		if wait.Kind == flow.WaitChild {
			child, err := read(wait.ID)
			return err != nil || child.Status.Final() || goesOnByItself(child, read)
		}
		return wait.Kind == flow.WaitTask || wait.Until != nil && wait.Until.Sub(wait.Since) < time.Minute
	})
}

func (r redisRun) settle() (flow.Run, []flow.Event) {
	read := func(id string) (flow.Run, error) { return r.Run(r.Context(), id) }
	run := r.Until(r.id, "the run settles", func(run flow.Run) bool { return !goesOnByItself(run, read) })
	return run, r.History(r.id)
}

func (r redisRun) signal(name string, body json.RawMessage, key string) error {
	return r.Signal(r.Context(), r.id, name, client.Signalling{Body: body, Key: key})
}

func (r redisRun) decide(approval string, verdict flow.Verdict, d flow.Decision) error {
	return r.Decide(r.Context(), approval, verdict, d)
}

func (r redisRun) approval(id string) flow.ApprovalTask {
	task, _ := r.Approval(r.Context(), id) // one that is missing waits for nobody, which shows
	return task
}

func (r redisRun) setProxy(p flow.Proxy) error {
	_, err := r.SetProxy(r.Context(), p)
	return err
}

func (r redisRun) resubmit(s sentence) error {
	_, err := r.Resubmit(r.Context(), r.id, client.Resubmitting{Actor: s.Actor, Comment: s.Comment, Input: s.Data})
	return err
}

func (r redisRun) withdraw(s sentence) error {
	_, err := r.Withdraw(r.Context(), r.id, client.Withdrawing{Actor: s.Actor, Comment: s.Comment})
	return err
}

func (r redisRun) cancel() error {
	_, err := r.Cancel(r.Context(), r.id, client.Cancellation{Actor: operator})
	return err
}

func (r redisRun) retry(vars json.RawMessage) error {
	_, err := r.Retry(r.Context(), r.id, client.Retrying{Actor: operator, Vars: vars})
	return err
}

func (r redisRun) skip(result json.RawMessage) error {
	_, err := r.Skip(r.Context(), r.id, client.Skipping{Actor: operator, Result: result})
	return err
}
