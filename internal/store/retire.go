package store

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store/archive"
)

var (
	takeEndedScript = script(asynqx.Library+luaKeys, "evictable", "take_ended")
	evictScript     = script(asynqx.Library+luaKeys, "evictable", "evict")
	unmarkScript    = script(asynqx.Library+luaKeys, "evictable", "unmark")
)

const (
	// retireBatch keeps each script to a few milliseconds.
	retireBatch = 200
	// retireBytes is about the most history that is read at a time, unless one run has more.
	retireBytes = 8 << 20
	// retirePage is the most events that one command reads.
	retirePage = 1000
)

// errDamaged is of a run that no database could take whole.
var errDamaged = errors.New("events are missing from Redis")

// expiredRun is a finished run on its way out of Redis.
type expiredRun struct {
	archive.Run
	head *step.Head
}

// headDigest is SHA-1, as scripts have no other hash. It only tells versions apart.
func headDigest(head string) string {
	sum := sha1.Sum([]byte(head))
	return hex.EncodeToString(sum[:])
}

// Retire takes out of Redis some of the runs that ended longer ago than age: to
// the archive or, if the store has none, for good. Those that it takes are not
// due for anyone else for the length of the lease. It reports whether more may be due.
func (s *Archive) Retire(ctx context.Context, p *redisx.Partition, age, lease time.Duration) (more bool, err error) {
	due := p.Now(ctx).Add(-age)
	reply, err := takeEndedScript.Run(ctx, p, s.conn.Pool, []string{endedKey(p)}, due.UnixMilli(), due.Add(lease).UnixMilli(), retireBatch).Slice()
	if err != nil {
		return false, err
	}
	var group []*expiredRun
	var bytes int
	for taken := range slices.Chunk(texts(reply[1]), 2) {
		l, unfit := s.expiredRun(ctx, p, taken[0], taken[1])
		if err = errors.Join(err, unfit); l == nil {
			continue
		}
		if group, bytes = append(group, l), bytes+l.head.HistoryBytes; bytes >= retireBytes {
			err = errors.Join(err, s.retire(ctx, p, group))
			group, bytes = nil, 0
		}
	}
	return reply[0] == int64(retireBatch), errors.Join(err, s.retire(ctx, p, group))
}

// expiredRun is nil for a run with a child in Redis, which may still write to it. It
// can have no new one.
func (s *Archive) expiredRun(ctx context.Context, p *redisx.Partition, run, head string) (*expiredRun, error) {
	state, err := openRecords(run, head, nil, nil)
	if err != nil {
		return nil, err
	}
	for children := range slices.Chunk(state.ChildIDs(), maxArgs) {
		for i, child := range children {
			children[i] = runKey(p, child)
		}
		if present, err := s.conn.Pool.Exists(ctx, children...).Result(); err != nil || present > 0 {
			return nil, err
		}
	}
	named := archive.Copy{ID: run, Marker: string(markerOf(&state.Head)), Digest: headDigest(head)}
	return &expiredRun{archive.Run{Copy: named, Ended: state.Ended, Head: head}, &state.Head}, nil
}

// retire goes on past a run that cannot leave, so that it holds up no other.
func (s *Archive) retire(ctx context.Context, p *redisx.Partition, expired []*expiredRun) error {
	runs, err := s.readExpired(ctx, p, expired)
	if s.archive != nil && len(runs) > 0 {
		var unsaved error
		runs, unsaved = s.save(ctx, p, runs)
		err = errors.Join(err, unsaved)
	}
	return errors.Join(err, s.evict(ctx, p, runs))
}

// readExpired leaves out those that have changed or gone since they were taken.
func (s *Archive) readExpired(ctx context.Context, p *redisx.Partition, expired []*expiredRun) (runs []*archive.Run, err error) {
	pipe := s.conn.Pool.Pipeline()
	fields, pages := make([]*redis.MapStringStringCmd, len(expired)), make([][]*redis.StringSliceCmd, len(expired))
	for i, l := range expired {
		for first := 0; first < l.head.Seq && s.archive != nil; first += retirePage {
			pages[i] = append(pages[i], pipe.LRange(ctx, eventsKey(p, l.ID), int64(first), int64(first+retirePage-1)))
		}
		fields[i] = pipe.HGetAll(ctx, runKey(p, l.ID)) // last, so that its head vouches for the events
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	for i, l := range expired {
		if fields[i].Val()[step.HeadField] != l.Head {
			continue
		}
		if damage := l.fill(fields[i].Val(), pages[i]); damage != nil {
			err = errors.Join(err, damage)
		} else {
			runs = append(runs, &l.Run)
		}
	}
	return runs, err
}

func (l *expiredRun) fill(fields map[string]string, pages []*redis.StringSliceCmd) error {
	for _, page := range pages {
		l.Events = append(l.Events, page.Val()...)
	}
	if len(pages) > 0 && len(l.Events) != l.head.Seq {
		return fmt.Errorf("%w: run %q has %d of its %d events", errDamaged, l.ID, len(l.Events), l.head.Seq)
	}
	for name, value := range fields {
		if isRecord(name) {
			l.Records = append(l.Records, name, value)
		}
	}
	state, err := openFields(l.ID, fields)
	if err != nil {
		return err
	}
	l.Entries, err = listEntries(state)
	return err
}

// listEntries returns those of a run that was opened with every record.
func listEntries(state *step.State) (entries []archive.Entry, err error) {
	listings, err := state.Listings()
	if err != nil {
		return nil, err
	}
	incidents, err := state.IncidentListings()
	for _, listing := range append(listings, incidents...) {
		entries = append(entries, archive.Entry{List: listing.List, Member: listMember(listing)})
	}
	return entries, err
}

// save returns the runs that the archive now holds at this very version.
func (s *Archive) save(ctx context.Context, p *redisx.Partition, runs []*archive.Run) (saved []*archive.Run, err error) {
	held, err := s.archive.Save(ctx, runs)
	if err != nil {
		return nil, fmt.Errorf("the archive: %w", err)
	}
	for _, run := range runs {
		if other, ok := held[run.ID]; other == run.Copy {
			saved = append(saved, run)
		} else if ok {
			err = errors.Join(err, s.resolve(ctx, p, run, other))
		}
	}
	return saved, err
}

// resolve deals with a run of which the archive has another version. The one whose
// history goes on from the other's wins. If neither does, both are kept.
func (s *Archive) resolve(ctx context.Context, p *redisx.Partition, run *archive.Run, other archive.Copy) error {
	head, err := s.conn.Pool.HGet(ctx, runKey(p, run.ID), step.HeadField).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	} else if head != run.Head {
		return nil // it is this scheduler's that is out of date
	}
	resolved, err := s.takeEnding(ctx, p, run.ID)
	if err == nil && !resolved {
		resolved, err = s.archive.Extend(ctx, run, other) // the next try evicts it
	}
	if err == nil && !resolved {
		err = fmt.Errorf("%w: run %q stays in Redis, as the archive has another history under its ID", flow.ErrConflict, run.ID)
	}
	return err
}

func (s *Archive) evict(ctx context.Context, p *redisx.Partition, runs []*archive.Run) error {
	if len(runs) == 0 {
		return nil
	}
	args := make([]any, 0, 12*len(runs))
	for _, run := range runs {
		args = s.appendRemoval(args, p, run.Copy, run.Entries)
	}
	return evictScript.Run(ctx, p, s.conn.Pool, nil, args...).Err()
}

// appendRemoval adds the arguments of the Lua function remove_run.
func (s *Archive) appendRemoval(args []any, p *redisx.Partition, run archive.Copy, entries []archive.Entry) []any {
	markers := ""
	if s.archive != nil {
		markers = markersKey(p, run.ID)
	}
	args = append(args, run.ID, run.Digest, markers, run.Marker, len(entries))
	for _, entry := range entries {
		args = append(args, listKey(p, entry.List), entry.Member)
	}
	return args
}

// expireBatch is how many runs leave the archive in one transaction.
const expireBatch = 500

// Expire deletes some of the archived runs that ended longer ago than age, and
// reports whether there may be more. A run's marker goes first, as only its row
// would lead back to it after a crash.
func (s *Archive) Expire(ctx context.Context, age time.Duration) (more bool, err error) {
	old, err := s.archive.EndedBefore(ctx, s.conn.Now(ctx).Add(-age), expireBatch)
	if err != nil || len(old) == 0 {
		return false, err
	}
	args := map[*redisx.Partition][]any{}
	for _, c := range old {
		p := s.conn.PartitionOf(c.ID)
		args[p] = append(args[p], c.ID, c.Digest, markersKey(p, c.ID), c.Marker)
	}
	leaving, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]string, error) {
		return unmarkScript.Run(ctx, p, s.conn.Pool, nil, args[p]...).StringSlice()
	})
	if err != nil {
		return false, err
	}
	more = len(old) == expireBatch && len(leaving) < expireBatch
	return more, s.archive.Delete(ctx, slices.DeleteFunc(old, func(c archive.Copy) bool { return slices.Contains(leaving, c.ID) }))
}

// Partitions returns those that Retire has to visit.
func (s *Archive) Partitions() []*redisx.Partition { return s.conn.Partitions }
