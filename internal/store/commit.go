package store

import (
	"context"
	"errors"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

// ErrOutdated says that another version of the workflow has become current.
var ErrOutdated = errors.New("the definition is not current")

// Commit is a step to save. With no Claim or Drain, its input was a command.
type Commit struct {
	State *step.State
	Plan  *step.Plan
	Token string // see Loading

	// Claim is on the task whose report was the input or, for the first step of a
	// child run, on the parent's task that asked for the child.
	Claim *Claim
	// Keep, if not nil, asks for the plan's one task to be claimed by this process
	// and made active. The commit fills it in if it did so. After an error it has
	// only the Claim, which stands if the commit was made and its reply was lost.
	Keep *Kept

	Drain   string // the drain task's ID
	Drained int    // how many reports it read

	Current *Revision // for a start: the revision that must still be current
	Watch   bool      // tell this process when the run settles

	// InTurn says that this process sends the run no other such command until it has
	// the answer to this one. They then share one receipt, however many they are.
	InTurn bool
	// Queued says that a start came by a task, which a full Redis has already taken.
	Queued bool
	// Confirm has replicas confirm the commit. It is for input that a caller is
	// told has been taken.
	Confirm bool
}

// Runs loads, commits and reads runs and their histories.
type Runs struct {
	conn    *Conn
	archive *Archive
	tasks   *Tasks

	commits, loads *redisx.Bundler
}

// Commit saves a step whole or not at all. Besides the errors of Redis, it
// returns ErrRace, ErrStale, ErrOutdated or flow.ErrUnconfirmed.
// Trying again is safe.
func (s *Runs) Commit(ctx context.Context, c Commit) error {
	changes, err := c.State.Changes()
	if err != nil {
		return err
	}
	head := &c.State.Head
	p := s.conn.PartitionOf(head.ID)
	w := commitWriter{Commit: c, store: s, partition: p, head: head}
	if err := w.write(&changes); err != nil {
		return err
	}
	call := redisx.Call{Args: w.args}
	if c.Confirm {
		if call.Replicas, err = s.conn.quorum(ctx, p); err != nil {
			return err
		}
	}
	if c.Keep != nil {
		c.Keep.Claim = w.kept.Claim
	}
	reply, err := s.commits.Do(ctx, p, call)
	switch {
	case reply == "ok":
		return err
	case reply == "conflict":
		return ErrRace
	case reply == "kept":
		c.State.Saved(&changes)
		*c.Keep = w.kept
		return nil
	case reply == nil:
		return err
	case reply == currentKey(p):
		return ErrOutdated
	case reply == markersKey(p, head.ID):
		return ErrRace
	default:
		return ErrStale
	}
}

// Committed reports whether a run has applied the command with this token.
func (s *Runs) Committed(ctx context.Context, run, token string) (bool, error) {
	return s.conn.Shared.HExists(ctx, runKey(s.conn.PartitionOf(run), run), receiptPrefix+token).Result()
}
