package inproc

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

const savedFormat = 1

type savedFile struct {
	Format   int             `json:"stride"`
	Checksum string          `json:"checksum"`
	Runs     json.RawMessage `json:"runs"` // a savedRun for each, parents first
}

type savedRun struct {
	Events []flow.Event `json:"events"`
	// Reports are on the calls that have begun, and of which no event tells yet.
	Reports step.Reports `json:"reports,omitempty"`
}

// Save returns, as JSON, the events of the run and of all that are above and below
// it, for [Mode.Resume]. The run goes on unless it is closed. A call that is under
// way is saved as one whose outcome is unknown.
func (r *Run) Save() ([]byte, error) {
	runs, err := jsonx.Marshal(r.family.snapshot())
	if err != nil {
		return nil, err
	}
	sum, err := checksum(runs)
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(savedFile{savedFormat, sum, runs})
}

// snapshot takes the lock.
func (f *family) snapshot() []*savedRun {
	f.mu.Lock()
	defer f.mu.Unlock()
	var all []*savedRun
	of := map[*Run]*savedRun{}
	for _, r := range f.runs() {
		saved := &savedRun{Events: r.history.since(0), Reports: append(step.Reports{}, r.inbox...)}
		for j := range r.jobs.all() {
			if j.phase == underWay {
				saved.Reports = append(saved.Reports, step.Abandoned(j.TaskID, j.Node))
			}
		}
		all, of[r] = append(all, saved), saved
	}
	for _, j := range f.round {
		if j.held.finished && j.Call != nil {
			of[j.run].Reports = append(of[j.run].Reports, j.held.report)
		}
	}
	return all
}

// checksum is the same however the JSON is laid out or escaped.
func checksum(runs json.RawMessage) (string, error) {
	var value any
	if err := jsonx.Decode(runs, &value); err != nil {
		return "", err
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Resume is [Mode.Run] for a run that was saved, in any mode and any process. The
// workflow and its children must be the definitions that the run started with.
func (m Mode) Resume(ctx context.Context, w *Workflow, saved []byte) (*Run, error) {
	f, err := m.restore(ctx, w, saved)
	if err != nil {
		return nil, err
	}
	return f.runToWait(ctx)
}

// ResumeStreaming is [Mode.RunStreaming] for a run that was saved.
func (m Mode) ResumeStreaming(ctx context.Context, w *Workflow, saved []byte) (*Run, error) {
	f, err := m.restore(ctx, w, saved)
	if err != nil {
		return nil, err
	}
	return f.stream(ctx), nil
}

func (m Mode) restore(ctx context.Context, w *Workflow, data []byte) (*family, error) {
	saved, err := readSaved(data)
	if err != nil {
		return nil, damaged(err)
	}
	f, err := m.admit(ctx, w, saved[0].Events[0].Run.ID)
	if err != nil {
		return nil, err
	}
	if err := f.replay(saved); err != nil {
		f.release()
		return nil, err
	}
	return f, nil
}

func damaged(cause error) error { return fmt.Errorf("%w saved run: %w", flow.ErrInvalid, cause) }

func readSaved(data []byte) (runs []savedRun, err error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, bytes.TrimPrefix(data, []byte("\uFEFF"))); err != nil {
		return nil, fmt.Errorf("it is cut short, or is not JSON: %w", err)
	}
	var file savedFile
	if json.Unmarshal(compact.Bytes(), &file) != nil || file.Format == 0 {
		return nil, errors.New("it is not what Save returns")
	}
	if file.Format != savedFormat {
		return nil, fmt.Errorf("it has format %d, and this release reads format %d", file.Format, savedFormat)
	}
	if sum, err := checksum(file.Runs); err != nil || sum != file.Checksum {
		return nil, errors.New("it is damaged or was edited: its checksum does not match")
	}
	if err := json.Unmarshal(file.Runs, &runs); err != nil {
		return nil, err
	}
	for _, run := range runs {
		if len(run.Events) == 0 || run.Events[0].Run == nil {
			return nil, errors.New("a history lacks its start")
		}
	}
	if len(runs) == 0 {
		return nil, errors.New("it holds no run")
	}
	return runs, nil
}

// replay rebuilds the runs, and issues their unfinished tasks again.
func (f *family) replay(saved []savedRun) (err error) {
	defer func() {
		// Step trusts a history, and one can have a true checksum and make no sense.
		if cause := recover(); cause != nil {
			err = damaged(fmt.Errorf("its events do not fit together: %v", cause))
		}
	}()
	for i := range saved {
		if err := f.replayRun(&saved[i], i == 0); err != nil {
			return err
		}
	}
	f.closed = true // so that each task is issued once, below
	f.applyPosted()
	f.closed = false
	for _, r := range f.runs() {
		r.mustStep(step.Reissue{})
		r.mustStep(step.Resend{})
	}
	return nil
}

func (f *family) replayRun(saved *savedRun, isRoot bool) (err error) {
	r, origin := &f.root, saved.Events[0].Run
	if !isRoot {
		r = &Run{family: f, depth: len(step.Ancestors(origin.ID))}
		if r.graph, err = f.workflow.graphOf(origin.Workflow); err != nil {
			return fmt.Errorf("saved run %q: %w", origin.ID, err)
		}
	}
	if origin.Digest != step.ShortDigest(r.graph) {
		return fmt.Errorf("%w: run %q was saved with a definition of %q that differs from this one of %q",
			flow.ErrConflict, origin.ID, origin.Workflow, r.graph.Name)
	}
	for _, e := range saved.Events {
		for _, node := range []string{e.Node, e.To} {
			if node != "" && r.graph.Node(node) == nil {
				return damaged(fmt.Errorf("event %d names node %.100q, which %q lacks", e.Seq, node, r.graph.Name))
			}
		}
	}
	if err := step.Replay(&r.state, saved.Events); err != nil {
		return damaged(err)
	}
	r.history.add(r.graph, saved.Events)
	r.seen = len(saved.Events)
	if r.inbox = saved.Reports; len(r.inbox) > 0 {
		r.post()
	}
	if !isRoot {
		f.adopt(r)
	}
	return nil
}
