package scheduler

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/store/archive"
	"github.com/stride/stride/internal/store/archive/database"
)

// Keeping says what becomes of finished runs. With the zero value they stay in
// Redis for ever. Give every scheduler the same.
type Keeping struct {
	// ArchiveURL is the postgres:// URL of the database to which finished runs move.
	ArchiveURL string
	// ArchiveAfter is how long a finished run stays in Redis before it moves: 1 minute.
	ArchiveAfter time.Duration
	// Retention is how long after its end a run is deleted, from the archive or,
	// with none, from Redis. 0 is never.
	Retention time.Duration
}

const (
	defaultArchiveAfter = time.Minute
	// movers is how many batches a scheduler has under way, so that Redis and the
	// database work at the same time.
	movers = 4
	// firstContact is how long a scheduler that starts waits for the archive.
	firstContact = 3 * time.Second
	// checkEvery is how often a scheduler records that Redis has not been restored.
	checkEvery = time.Second
)

// keeper does what a Keeping says.
type keeper struct {
	Keeping
	db *sql.DB // nil with no archive
	// ended counts the restored runs that took the archive's ending, until that is logged.
	ended atomic.Int64
}

// open checks the settings. It does not connect yet.
func (settings Keeping) open() (k *keeper, err error) {
	if settings.ArchiveAfter < 0 || settings.Retention < 0 {
		return nil, errors.New("neither the time before a run is archived nor the retention may be negative")
	}
	k = &keeper{Keeping: settings}
	if k.ArchiveURL != "" {
		k.db, err = database.Open(k.ArchiveURL)
	}
	return k, err
}

func (k *keeper) close() {
	if k.db != nil {
		_ = k.db.Close() // nothing is lost with an idle connection
	}
}

// attach gives a store the archive. It refuses a database that will never do, but
// not one that is away.
func (k *keeper) attach(ctx context.Context, s *store.Archive) error {
	if k.db == nil {
		return nil
	}
	s.UseArchive(k.db)
	contact, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	if err := s.BindArchive(contact); database.Refused(err) {
		return fmt.Errorf("STRIDE_ARCHIVE_URL: %w", err)
	} else if err != nil {
		// The start must not wait for the archive a second time.
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	_ = k.checkRestore(ctx, s) // before the API shows a restored run; keep tries again, and reports
	return nil
}

func (k *keeper) checkRestore(ctx context.Context, s *store.Archive) error {
	ended, err := s.CheckRestore(ctx, k.stay())
	k.ended.Add(ended)
	return err
}

// bind goes before each use of the archive.
func (k *keeper) bind(ctx context.Context, s *store.Archive) error {
	if k.db == nil {
		return nil
	}
	if err := s.BindArchive(ctx); err != nil {
		return fmt.Errorf("the archive: %w", err)
	}
	return nil
}

// stay is how long a finished run stays in Redis, or 0 for ever.
func (k *keeper) stay() time.Duration {
	if k.db == nil {
		return k.Retention
	}
	after := cmp.Or(k.ArchiveAfter, defaultArchiveAfter)
	return min(after, cmp.Or(k.Retention, after))
}

// keep moves and deletes runs, and watches for a restore, until ctx ends.
func (k *keeper) keep(ctx context.Context, s *store.Archive, log *slog.Logger) {
	stay := k.stay()
	every, lease := min(max(stay, 50*time.Millisecond), time.Second), min(max(stay, time.Second), 10*time.Second)
	var loops sync.WaitGroup
	defer loops.Wait()
	loop := func(job string, every time.Duration, do func() (more bool, err error)) {
		loops.Go(func() {
			redisx.Every(ctx, every, log.With("job", job), func() (bool, error) {
				began := time.Now()
				more, err := do()
				// An outage of Redis must not show as one of the archive.
				if _, ofDatabase := errors.AsType[archive.DatabaseError](err); ofDatabase || err != nil && !redisx.Transient(err) {
					// It stands until the next try has had time to fail. If Redis is away too, the log has it.
					_ = s.RecordArchiveFailure(ctx, err, 3*lease+time.Since(began))
				}
				return more, err
			})
		})
	}
	loop("check for a restore of Redis", checkEvery, func() (bool, error) {
		err := k.checkRestore(ctx, s)
		if ended := k.ended.Swap(0); ended > 0 {
			log.Warn("Redis has gone back in time, and runs that had ended since took their endings from the archive", "runs", ended)
		}
		return false, err
	})
	if stay == 0 {
		return
	}
	for range movers {
		loop("take finished runs out of Redis", every, func() (more bool, err error) {
			if err := k.bind(ctx, s); err != nil {
				return false, err
			}
			for _, p := range s.Partitions() {
				full, failed := s.Retire(ctx, p, stay, lease)
				more, err = more || full, cmp.Or(err, failed)
			}
			return more, err
		})
	}
	if k.db != nil && k.Retention > 0 {
		loop("delete old runs from the archive", every, func() (bool, error) {
			err := k.bind(ctx, s)
			if err == nil {
				err = k.checkRestore(ctx, s) // a restored run needs its ending before that is deleted
			}
			if err != nil {
				return false, err
			}
			return s.Expire(ctx, k.Retention)
		})
	}
}
