package asynqx

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/redisx"
)

const (
	probePrefix = "stride-probe-"
	// probePatience allows for a starved machine: a probe takes about a millisecond.
	probePatience = 30 * time.Second
)

// probe passes a task through Asynq before the server takes any real one. A program's
// go.mod may have brought another version of Asynq than Stride's. The task goes from the
// feed to the handler and its acknowledgement back to conn, so Redis never has it.
type probe struct {
	task    Task
	answers chan error // for the handler to return
	intact  chan bool  // the handler got the task as it was sent
	acked   chan struct{}
}

func newProbe() *probe {
	id := probePrefix + rand.Text()
	return &probe{
		task:    Task{Queue: "stride.probe", ID: id, Type: "stride:probe", Payload: []byte(id), Trace: id, Timeout: time.Hour, MaxRetry: 1},
		answers: make(chan error, 1), intact: make(chan bool, 1), acked: make(chan struct{}, 1),
	}
}

// run has the task succeed, be retried and be archived. It gives nil if ctx ends first.
func (p *probe) run(ctx context.Context, f *feed, patience time.Duration) error {
	timeout := time.After(patience)
	for _, answer := range []error{nil, errors.New("probe"), asynq.SkipRetry} {
		p.answers <- answer
		f.free.Add(-1)
		f.deliver(p.task.ID, p.task.Message(f.redis.Home()), p)
		select {
		case <-p.acked:
		case <-ctx.Done():
			return nil
		case <-timeout:
			return unfitAsynq("a probe task did not pass through it")
		}
		if len(p.intact) == 0 || !<-p.intact {
			return unfitAsynq("a probe task did not reach its handler as it was sent")
		}
	}
	return nil
}

func (p *probe) handle(t *asynq.Task) error {
	p.intact <- t.Type() == p.task.Type && bytes.Equal(t.Payload(), p.task.Payload) && t.Headers()[TraceHeader] == p.task.Trace
	return <-p.answers
}

// takeAck reports whether an acknowledgement is the probe's.
func (p *probe) takeAck(id any) bool {
	if id != p.task.ID {
		return false
	}
	redisx.Notify(p.acked)
	return true
}
