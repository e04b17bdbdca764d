package engine

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

const maxIDBytes = 200

// Start asks for a run. Its Input is clean JSON, or nil for {}.
type Start struct {
	tasks.Start
	Starter string
	// Wait is how long to wait for the run to end or to need someone.
	Wait time.Duration
}

// Start starts a run, unless one with this ID exists. If that one has the same
// workflow and input it is returned, and otherwise the start is refused.
func (e *Engine) Start(ctx context.Context, req Start) (run flow.Run, created bool, err error) {
	if err := req.normalize(); err != nil {
		return run, false, err
	}
	var watch *store.Watch
	if req.Wait > 0 {
		if watch, err = e.Watch(ctx, req.ID); err != nil {
			return run, false, err
		}
		defer watch.Close()
	}
	state, err := e.create(ctx, &req)
	created = err == nil
	// A repeated start stands, even if the current version would refuse its input.
	if errors.Is(err, store.ErrRace) || errors.Is(err, flow.ErrInvalid) {
		if existing, readErr := e.Read(ctx, req.ID); readErr == nil {
			state, err = existing, e.checkRepeat(ctx, existing, &req)
		} else if !errors.Is(readErr, flow.ErrNotFound) {
			err = readErr
		}
	}
	if err == nil && watch != nil && store.SettledOf(&state.Head) == store.Unsettled {
		state, err = e.await(ctx, watch, req.ID, req.Wait, created)
	}
	if err != nil {
		return run, created, err
	}
	run, err = state.Run()
	return run, created, err
}

func (req *Start) normalize() error {
	if req.Input == nil || string(req.Input) == "null" {
		req.Input = []byte("{}")
	}
	switch id := req.ID; {
	case req.Workflow == "":
		return fmt.Errorf("%w start: it names no workflow", flow.ErrInvalid)
	case id == "":
		req.ID = uuid.NewString()
	case len(id) > maxIDBytes:
		return fmt.Errorf("%w id: it is longer than %d bytes", flow.ErrInvalid, maxIDBytes)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) || strings.Contains(id, step.IDSeparator):
		return fmt.Errorf("%w id %q: it must be text with no control character and no %q", flow.ErrInvalid, id, step.IDSeparator)
	case strings.Trim(id, "./ ") == "": // a URL could not name it
		return fmt.Errorf("%w id %q: it needs more than dots, slashes and spaces", flow.ErrInvalid, id)
	}
	return CheckActor(req.Starter)
}

// CheckActor refuses a name that a history or a list could not hold as it is.
func CheckActor(name string) error {
	if len(name) > maxIDBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%w actor %.40q: it must be at most %d bytes of text with no control character", flow.ErrInvalid, name, maxIDBytes)
	}
	return nil
}

// create commits a run's first step, or returns store.ErrRace if the run exists.
func (e *Engine) create(ctx context.Context, req *Start) (*step.State, error) {
	ctx, span := startSpan(ctx, req)
	defer span.End()
	in := step.Start{
		Origin:  flow.Origin{ID: req.ID, Nonce: e.nonce(req), Trace: traceParent(ctx)},
		Starter: req.Starter, Input: req.Input,
	}
	token := e.Token()
	for {
		revision, cached, err := e.revision(ctx, req.Workflow)
		if err != nil {
			return nil, err
		}
		state, _ := step.Open(nil, nil)
		state.Workflow, state.Version, state.Digest = revision.Workflow, revision.Version, revision.Digest
		in.Version = revision.Version
		err = e.step(ctx, in, store.Commit{State: state, Token: token, Start: &revision, Watch: req.Wait > 0})
		if !errors.Is(err, store.ErrOutdated) && (!cached || !errors.Is(err, flow.ErrInvalid)) {
			return state, err
		}
		e.current.Delete(req.Workflow)
	}
}

func (e *Engine) revision(ctx context.Context, workflow string) (r store.Revision, cached bool, err error) {
	if known, ok := e.current.Load(workflow); ok {
		return known.(store.Revision), true, nil
	}
	if r, err = e.Current(ctx, workflow); err == nil {
		e.current.Store(workflow, r)
	}
	return r, false, err
}

// nonce is derived and not random. If a crash of Redis loses a run that has
// already paid, starting it again then gives the same idempotency keys.
func (e *Engine) nonce(req *Start) string {
	hash := sha256.New()
	hash.Write([]byte(e.Installation + "\x00" + req.Workflow + "\x00" + req.ID + "\x00"))
	hash.Write(req.Input)
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:15])
}

// checkRepeat says whether a start asks for the very run that has its ID.
func (e *Engine) checkRepeat(ctx context.Context, existing *step.State, req *Start) error {
	if existing.Nonce == e.nonce(req) {
		return nil
	}
	if existing.Workflow != req.Workflow {
		return fmt.Errorf("%w: run %q exists, and is of workflow %q", flow.ErrConflict, req.ID, existing.Workflow)
	}
	g, err := e.graphOf(ctx, &existing.Head)
	if err != nil {
		return err
	}
	first, err := e.Events(ctx, req.ID, 0, 1)
	if err != nil {
		return err
	}
	vars, err := step.Start{Input: req.Input}.Vars(g)
	if err != nil || !jsonx.Equal(jsonx.Object(vars), jsonx.Object(first[0].Set)) {
		return fmt.Errorf("%w: run %q exists, and has another input", flow.ErrConflict, req.ID)
	}
	return nil
}
