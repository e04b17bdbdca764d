package engine

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// Emit blocks while this much of a run's output waits for a commit.
const (
	maxWaitingOutputs     = 1000
	maxWaitingOutputBytes = 1 << 20
)

// outputs gathers what a process's actions emit. A run has one commit of outputs
// under way at a time, and the next takes all that came meanwhile.
type outputs struct {
	mu    sync.Mutex
	byRun map[string]*outputBatch // the batch that is filling, while a commit loop runs
}

type outputBatch struct {
	values step.Outputs
	bytes  int
	done   chan struct{} // closed once it is committed, or never will be
}

func newOutputBatch() *outputBatch { return &outputBatch{done: make(chan struct{})} }

// addOutput returns the batch that took the value, or a full one to wait for.
func (s *Server) addOutput(run string, value step.Emitted) (batch *outputBatch, added bool) {
	all := &s.outputs
	all.mu.Lock()
	defer all.mu.Unlock()
	if batch = all.byRun[run]; batch == nil {
		if all.byRun == nil {
			all.byRun = map[string]*outputBatch{}
		}
		batch = newOutputBatch()
		all.byRun[run] = batch
		go s.commitOutputs(run)
	}
	if len(batch.values) >= maxWaitingOutputs || batch.bytes >= maxWaitingOutputBytes {
		return batch, false
	}
	batch.values, batch.bytes = append(batch.values, value), batch.bytes+len(value.Value)
	return batch, true
}

// take returns nil, and ends the run's commit loop, if nothing waits.
func (all *outputs) take(run string) *outputBatch {
	all.mu.Lock()
	defer all.mu.Unlock()
	batch := all.byRun[run]
	if len(batch.values) == 0 {
		delete(all.byRun, run)
		return nil
	}
	all.byRun[run] = newOutputBatch()
	return batch
}

func (s *Server) commitOutputs(run string) {
	for batch := s.outputs.take(run); batch != nil; batch = s.outputs.take(run) {
		c := store.Commit{Token: s.Store.Token(), InTurn: true}
		if err := redisx.Retry(s.alive, func() error { return s.command(s.alive, run, c, batch.values) }); err != nil {
			s.runLog(s.alive, s.Logger, run).Warn("emitted values were not recorded", "values", len(batch.values), "error", err)
		}
		close(batch.done)
	}
}

// emitter is tasks.Emit for one attempt.
type emitter struct {
	server *Server
	run    string
	task   step.TaskID
	last   atomic.Pointer[outputBatch]
}

func (e *emitter) emit(ctx context.Context, kind flow.EventType, value json.RawMessage) error {
	for ctx.Err() == nil {
		batch, added := e.server.addOutput(e.run, step.Emitted{TaskID: e.task, Type: kind, Value: value})
		if added {
			e.last.Store(batch)
			return nil
		}
		select {
		case <-batch.done:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// finish waits until the attempt's outputs are recorded, and reports whether it
// had any.
func (e *emitter) finish() bool {
	batch := e.last.Load()
	if batch != nil {
		<-batch.done
	}
	return batch != nil
}
