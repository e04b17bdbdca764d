package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store/archive"
)

var bindArchiveScript = script(asynqx.Library, "bind_archive")

var (
	errNoAccess = errors.New("this process was given no archive (STRIDE_ARCHIVE_URL; in Go, client.WithArchive)")
	errUnbound  = errors.New("no scheduler has set it up")
	errMissing  = errors.New("it has no such run")
)

// Unreadable is the error for an archived run that this process cannot read. It
// does not wrap its cause, which would pass for an outage of Redis.
type Unreadable struct {
	run    string
	marker marker
	cause  error
}

func (u *Unreadable) Error() string {
	return fmt.Sprintf("run %.200q is %v, and the archive cannot be read: %v", u.run, flow.ErrArchived, u.cause)
}

func (u *Unreadable) Unwrap() error { return flow.ErrArchived }

// Repeat answers a start of the run with what Redis knows of it.
func (u *Unreadable) Repeat(workflow, nonce string) (flow.Run, error) {
	switch {
	case u.marker.hasNonce(nonce):
		return flow.Run{
			RunSummary: u.marker.summary(u.run, workflow), Abridged: true,
			Vars: flow.Vars{}, WaitingOn: []flow.Wait{}, Incidents: []flow.Incident{}, Children: []string{},
		}, nil
	case errors.Is(u.cause, errNoAccess):
		return flow.Run{}, fmt.Errorf("%w: run %q is archived, and has another workflow or input", flow.ErrConflict, u.run)
	default:
		return flow.Run{}, u // the input may differ only in its spelling, which the archive will show
	}
}

// unlisted is Unreadable for many runs.
func unlisted(cause error) error {
	return fmt.Errorf("some runs may be %w, and the archive cannot be read: %s", flow.ErrArchived, cause.Error())
}

// Archive moves finished runs out of Redis, reads them back, and checks a restored Redis against them.
type Archive struct {
	conn  *Conn
	runs  *Runs
	tasks *Tasks

	archive *archive.Archive // nil with no access to one
}

// UseArchive lets the store reach the archive in a database. Call it before any other method.
func (s *Archive) UseArchive(db *sql.DB) {
	if db != nil {
		s.archive = archive.New(db, s.conn.Installation)
	}
}

// BindArchive creates the archive if need be, and makes it this Redis's unless
// that has another.
func (s *Archive) BindArchive(ctx context.Context) error {
	id, err := s.archive.Create(ctx)
	if err != nil {
		return err
	}
	bound, err := bindArchiveScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{ArchiveKey}, id).Text()
	if err != nil {
		return err
	}
	return sameArchive(id, bound)
}

func sameArchive(id, bound string) error {
	if id != bound {
		return fmt.Errorf("%w: it is archive %s, and this Redis has moved its runs to archive %s. If that one is gone for good, delete the key %s",
			archive.ErrUnfit, id, bound, ArchiveKey)
	}
	return nil
}

// reachArchive checks that this process has the archive to which runs move.
func (s *Archive) reachArchive(ctx context.Context) error {
	if s.archive == nil {
		return errNoAccess
	}
	bound, err := s.conn.Pool.Get(ctx, ArchiveKey).Result()
	if errors.Is(err, redis.Nil) {
		return errUnbound
	} else if err != nil {
		return err
	}
	id, err := s.archive.ID(ctx)
	if err != nil {
		return err
	}
	return sameArchive(id, bound)
}

// fromArchive calls read if a run is archived. One that does not exist costs the
// database nothing.
func (s *Archive) fromArchive(ctx context.Context, run string, read func() error) error {
	found, err := s.marker(ctx, run)
	if err != nil {
		return err
	}
	if err = s.reachArchive(ctx); err == nil {
		err = read()
	}
	if errors.Is(err, errMissing) { // as it is if a retention has deleted it just now
		if _, err := s.marker(ctx, run); err != nil {
			return err
		}
	}
	if err != nil {
		return &Unreadable{run, found, err}
	}
	return nil
}

// ReadArchived is Read for a run that is not in Redis.
func (s *Archive) ReadArchived(ctx context.Context, run string) (state *step.State, err error) {
	err = s.fromArchive(ctx, run, func() (err error) {
		state, err = s.archivedState(ctx, run)
		return err
	})
	return state, err
}

// archivedState does not ask for a marker.
func (s *Archive) archivedState(ctx context.Context, run string) (*step.State, error) {
	var head string
	var records map[string][]byte
	err := s.archive.Read(ctx, []string{run}, true, func(_, headRecord string, rest []string) {
		head, records = headRecord, archivedRecords(rest, func(string) bool { return true })
	})
	if err != nil {
		return nil, err
	} else if records == nil {
		return nil, errMissing
	}
	return openRecords(run, head, records, nil)
}

// EndReport is what an archived child told its parent when it ended.
func (s *Archive) EndReport(ctx context.Context, child *step.State) (step.Report, error) {
	for through := child.Seq; through > 0; through -= retirePage {
		after := max(through-retirePage, 0)
		entries, err := s.archive.Events(ctx, child.ID, after, through-after)
		if err != nil {
			return step.Report{}, err
		}
		for i, entry := range slices.Backward(entries) {
			var event flow.Event
			if err := decodeEvent(entry, after+i+1, &event); err != nil {
				return step.Report{}, fmt.Errorf("event %d of run %q: %w", after+i+1, child.ID, err)
			} else if event.Type == flow.RunEnded {
				return child.EndReport(&event)
			}
		}
	}
	return step.Report{}, fmt.Errorf("the archived history of run %q has no end", child.ID)
}

func archivedRecords(rest []string, wanted func(field string) bool) map[string][]byte {
	records := map[string][]byte{}
	for record := range slices.Chunk(rest, 2) {
		if wanted(record[0]) {
			records[record[0]] = []byte(record[1])
		}
	}
	return records
}

func (s *Archive) archivedEvents(ctx context.Context, run string, after, limit int) (entries []string, err error) {
	err = s.fromArchive(ctx, run, func() (err error) {
		if entries, err = s.archive.Events(ctx, run, after, limit); err == nil && after == 0 && len(entries) == 0 {
			return errMissing
		}
		return err
	})
	return entries, err
}

// archivedMembers has nothing to add for a process with no archive.
func (s *Archive) archivedMembers(ctx context.Context, lists []string, before string, limit int) (members []string, err error) {
	if s.archive == nil || !slices.ContainsFunc(lists, step.ListsEnded) {
		return nil, nil
	}
	if err := s.reachArchive(ctx); errors.Is(err, errUnbound) {
		return nil, nil
	} else if err != nil {
		return nil, unlisted(err)
	}
	for _, list := range lists {
		if step.ListsEnded(list) {
			more, err := s.archive.List(ctx, list, before, limit)
			if err != nil {
				return nil, unlisted(err)
			}
			members = append(members, more...)
		}
	}
	return members, nil
}

// FindParts is ReadParts that also looks in the archive, if this process has one.
func (s *Archive) FindParts(ctx context.Context, parts []Part) ([]*step.State, error) {
	states, err := s.runs.ReadParts(ctx, parts)
	if err != nil || s.archive == nil {
		return states, err
	}
	archived, err := s.archivedAmong(ctx, parts, states)
	if err != nil || len(archived) == 0 {
		return states, err
	}
	if err := s.reachArchive(ctx); err != nil {
		return nil, unlisted(err)
	}
	runs, withRecords := make([]string, 0, len(archived)), false
	for run, indexes := range archived {
		runs, withRecords = append(runs, run), withRecords || len(parts[indexes[0]].Fields) > 0
	}
	var damage error
	err = s.archive.Read(ctx, runs, withRecords, func(run, head string, rest []string) {
		for _, i := range archived[run] {
			state, err := openRecords(run, head, archivedRecords(rest, func(field string) bool { return slices.Contains(parts[i].Fields, field) }), nil)
			states[i], damage = state, errors.Join(damage, err)
		}
	})
	if err != nil {
		return nil, unlisted(err)
	}
	return states, damage
}

// archivedAmong returns the indexes of the parts that have no state as their run is archived.
func (s *Archive) archivedAmong(ctx context.Context, parts []Part, states []*step.State) (byRun map[string][]int, err error) {
	pipe, marked := s.conn.Pool.Pipeline(), map[int]*redis.BoolCmd{}
	for i, part := range parts {
		if states[i] == nil {
			marked[i] = pipe.HExists(ctx, markersKey(s.conn.PartitionOf(part.Run), part.Run), part.Run)
		}
	}
	_, err = pipe.Exec(ctx)
	byRun = map[string][]int{}
	for i, reply := range marked {
		if reply.Val() {
			byRun[parts[i].Run] = append(byRun[parts[i].Run], i)
		}
	}
	return byRun, err
}
