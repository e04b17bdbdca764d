package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store/archive"
)

var (
	archiveCheckScript = script(asynqx.Library+luaKeys, "archive_check")
	markArchivedScript = script(asynqx.Library+luaKeys, "mark_archived")
	takeEndingScript   = script(asynqx.Library+luaKeys, "evictable", "drain", "take_ending")
)

// luaRefuseIfRestored follows luaKeys in a script that lets runs go on.
const luaRefuseIfRestored = "if may_be_restored() then return redis.error_reply(restore_refusal) end\n"

// RestoreHold says why no run goes on while ArchiveHealth.Held. Scripts refuse with it, after "BUSY".
const RestoreHold = "Redis may have been restored from a backup, so runs wait until a scheduler has checked them against the archive"

const (
	// longestGrace is short, so that an old record cannot vouch for settings that have changed.
	longestGrace = 30 * time.Second
	// commitDelay allows for the time between a run's last step and its commit.
	commitDelay = time.Minute

	restorePage    = 1000
	restoreReaders = 8
)

// CheckRestore records that Redis is current. If it may have gone back in time, it
// first gives each run the ending that the archive has for it, and returns how many
// took one. stay is how long a finished run stays in Redis.
func (s *Archive) CheckRestore(ctx context.Context, stay time.Duration) (ended int64, err error) {
	var grace string
	if s.archive != nil {
		grace = strconv.FormatInt(min(stay/2, longestGrace).Milliseconds(), 10) // half, as two servers' clocks differ
	}
	due, unreached := s.recordCheck(ctx, grace, nil)
	if len(due) == 0 {
		return 0, unreached
	}
	check := restoreCheck{Archive: s, due: due}
	if err := check.run(ctx); err != nil {
		// A backup can be older than the binding, so an archive is given up only
		// when neither Redis nor this scheduler has one.
		if bound, unknown := s.conn.Pool.Exists(ctx, ArchiveKey).Result(); s.archive != nil || bound > 0 || unknown != nil {
			return check.ended.Load(), fmt.Errorf("check Redis's runs against the archive: %w", err)
		}
	}
	_, err = s.recordCheck(ctx, grace, due)
	return check.ended.Load(), cmp.Or(unreached, err)
}

// checkTimes gives, for some partitions, when each was last known to be current, in Unix milliseconds.
type checkTimes map[*redisx.Partition]int64

// recordCheck returns the partitions that have to be checked first.
func (s *Archive) recordCheck(ctx context.Context, grace string, checked checkTimes) (due checkTimes, err error) {
	replies, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]int64, error) {
		at, err := archiveCheckScript.Run(ctx, p, s.conn.Pool, nil, grace, checked[p]).Int64()
		return []int64{at}, err
	})
	due = checkTimes{}
	for i, at := range replies {
		if at != 0 {
			due[s.conn.Partitions[i]] = at
		}
	}
	return due, err
}

// restoreCheck is one comparison of Redis with the archive. Any number may run at
// once, and one that fails is simply made again.
type restoreCheck struct {
	*Archive
	due   checkTimes
	ended atomic.Int64
}

// run reads only the runs that ended since Redis was last current, of which a mere
// restart leaves next to none.
func (c *restoreCheck) run(ctx context.Context) error {
	if c.archive == nil {
		return errNoAccess
	}
	if err := c.BindArchive(ctx); err != nil {
		return err
	}
	last := archive.Ending{Ended: slices.Min(slices.Collect(maps.Values(c.due))) - commitDelay.Milliseconds()}
	for {
		page, err := c.archive.EndedAfter(ctx, last, restorePage)
		if err == nil {
			err = c.mark(ctx, page)
		}
		if err != nil {
			return err
		} else if len(page) < restorePage {
			break
		}
		last = page[len(page)-1]
	}
	for p := range c.due {
		if err := c.checkFinished(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// mark takes the IDs of archived runs, and ends those of them that are in Redis.
func (c *restoreCheck) mark(ctx context.Context, archived []archive.Ending) error {
	args := map[*redisx.Partition][]any{}
	for _, run := range archived {
		if p := c.conn.PartitionOf(run.ID); c.due[p] != 0 {
			args[p] = append(args[p], run.ID, markersKey(p, run.ID), run.Marker)
		}
	}
	for p, runs := range args {
		present, err := markArchivedScript.Run(ctx, p, c.conn.Pool, nil, append([]any{c.due[p]}, runs...)...).StringSlice()
		if err == nil {
			err = c.end(ctx, p, present)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFinished is for runs that had ended at the backup, but still had a task such as a notification.
func (c *restoreCheck) checkFinished(ctx context.Context, p *redisx.Partition) error {
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		scored, next, err := c.conn.Pool.ZScan(ctx, endedKey(p), cursor, "", restorePage).Result()
		if err != nil {
			return err
		}
		pipe, busy := c.conn.Pool.Pipeline(), map[string]*redis.IntCmd{}
		for entry := range slices.Chunk(scored, 2) {
			busy[entry[0]] = pipe.Exists(ctx, tasksKey(p, entry[0]))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		maps.DeleteFunc(busy, func(_ string, tasks *redis.IntCmd) bool { return tasks.Val() == 0 })
		if err := c.end(ctx, p, slices.Collect(maps.Keys(busy))); err != nil {
			return err
		}
		cursor = next
	}
	return nil
}

func (c *restoreCheck) end(ctx context.Context, p *redisx.Partition, runs []string) error {
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(restoreReaders)
	for _, run := range runs {
		readers.Go(func() error {
			taken, err := c.takeEnding(ctx, p, run)
			if taken {
				c.ended.Add(1)
			}
			return err
		})
	}
	return readers.Wait()
}

// takeEnding takes a run out of Redis if the archive has what became of it.
func (s *Archive) takeEnding(ctx context.Context, p *redisx.Partition, run string) (taken bool, err error) {
	fields, err := s.conn.Pool.HGetAll(ctx, runKey(p, run)).Result()
	if err != nil {
		return false, err
	}
	state, err := openFields(run, fields)
	var archived *step.State
	if err == nil {
		archived, err = s.archivedState(ctx, run)
	}
	if errors.Is(err, flow.ErrNotFound) || errors.Is(err, errMissing) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if behind, err := s.isBehind(ctx, p, &state.Head, &archived.Head); err != nil || !behind {
		return false, err
	}
	entries, err := listEntries(state)
	if err != nil {
		return false, err
	}
	family, err := s.familyArgs(ctx, state, archived)
	if err != nil {
		return false, err
	}
	removed := archive.Copy{ID: run, Digest: headDigest(fields[step.HeadField]), Marker: string(markerOf(&archived.Head))}
	if taken, err = takeEndingScript.Run(ctx, p, s.conn.Pool, nil, append(s.appendRemoval(nil, p, removed, entries), family...)...).Bool(); err == nil && !taken {
		return s.takeEnding(ctx, p, run)
	}
	return taken, err
}

// isBehind reports whether the archive's run came after Redis's.
func (s *Archive) isBehind(ctx context.Context, p *redisx.Partition, h, archived *step.Head) (bool, error) {
	switch {
	case h.Started != archived.Started: // a retention freed the ID, so the earlier of the two has ended
		return h.Started < archived.Started, nil
	case h.Final == "":
		return true, nil
	case h.Seq >= archived.Seq:
		return false, nil
	}
	events, err := s.conn.Pool.LRange(ctx, eventsKey(p, h.ID), 0, -1).Result()
	if err != nil {
		return false, err
	}
	first, err := s.archive.Events(ctx, h.ID, 0, len(events))
	return slices.Equal(events, first), err
}

// familyArgs tell take_ending.lua what a run's end means for those above it.
func (s *Archive) familyArgs(ctx context.Context, state, archived *step.State) ([]any, error) {
	var mail []byte
	if state.Parent != "" && state.Final == "" && state.Started == archived.Started {
		report, err := s.EndReport(ctx, archived)
		if err == nil {
			mail, err = jsonx.Marshal(&report)
		}
		if err != nil {
			return nil, err
		}
	}
	drainID, drainMessage := s.tasks.drainTask(Subject{Run: state.Parent, Trace: state.Trace})
	args := []any{state.Parent, mail, drainID, drainMessage}
	if state.NeedsSomeone() {
		for _, ancestor := range step.Ancestors(state.ID) {
			args = append(args, ancestor)
		}
	}
	return args, nil
}
