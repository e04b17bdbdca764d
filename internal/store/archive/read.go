package archive

import (
	"context"
	"database/sql"
	"time"
)

// Read calls each with every run that it finds. The records are as in Run, and
// are read only if asked for.
func (a *Archive) Read(ctx context.Context, ids []string, withRecords bool, each func(id, head string, records []string)) error {
	column := "NULL"
	if withRecords {
		column = "records"
	}
	scan := func(rows *sql.Rows) error {
		var id, head string
		var packed []byte
		if err := rows.Scan(&id, &head, &packed); err != nil {
			return err
		}
		records, err := unpack(packed)
		if err != nil || len(records)%2 != 0 {
			return errDamaged
		}
		each(id, head, records)
		return nil
	}
	return a.transact(ctx, readOnly, func(ctx context.Context, tx *sql.Tx) error {
		return queryRows(ctx, tx, `SELECT id, head, `+column+` FROM stride_runs WHERE id IN (...)`, 1, blobs(ids), scan)
	})
}

// Events returns up to limit of a run's events that follow a seq.
func (a *Archive) Events(ctx context.Context, run string, after, limit int) (events []string, err error) {
	const statement = `SELECT last_seq, events FROM stride_events WHERE run = $1 AND last_seq > $2
		AND last_seq <= COALESCE((SELECT MIN(last_seq) FROM stride_events WHERE run = $1 AND last_seq >= $3), $3) ORDER BY last_seq`
	err = a.read(ctx, statement, []any{[]byte(run), after, after + limit}, func(rows *sql.Rows) error {
		var last int
		var packed []byte
		if err := rows.Scan(&last, &packed); err != nil {
			return err
		}
		row, err := unpack(packed)
		events = append(events, row[max(len(row)-(last-after), 0):]...)
		return err
	})
	return events[:min(len(events), limit)], err
}

// List returns the last members of a list, up to limit, that sort before one.
// With "" it returns the last of all.
func (a *Archive) List(ctx context.Context, list, before string, limit int) (members []string, err error) {
	if before == "" {
		before = "\xff"
	}
	prefix := listPrefix(list)
	const statement = `SELECT entry FROM stride_lists WHERE entry > $1 AND entry < $2 ORDER BY entry DESC LIMIT $3`
	err = a.read(ctx, statement, []any{[]byte(prefix), []byte(prefix + before), limit}, func(rows *sql.Rows) error {
		var entry string
		if err := rows.Scan(&entry); err != nil {
			return err
		}
		members = append(members, entry[len(prefix):])
		return nil
	})
	return members, err
}

// EndedBefore returns up to limit runs that ended before a time, oldest first.
func (a *Archive) EndedBefore(ctx context.Context, t time.Time, limit int) (copies []Copy, err error) {
	err = a.read(ctx, `SELECT id, marker, digest FROM stride_runs WHERE ended < $1 ORDER BY ended LIMIT $2`,
		[]any{t.UnixMilli(), limit}, eachCopy(func(c Copy) { copies = append(copies, c) }))
	return copies, err
}

// Ending says when a run ended, in Unix milliseconds.
type Ending struct {
	ID, Marker string
	Ended      int64
}

// EndedAfter returns up to limit runs that follow one, by their end and then their ID.
func (a *Archive) EndedAfter(ctx context.Context, last Ending, limit int) (endings []Ending, err error) {
	const statement = `SELECT id, marker, ended FROM stride_runs WHERE ended >= $1 AND (ended > $1 OR id > $2) ORDER BY ended, id LIMIT $3`
	err = a.read(ctx, statement, []any{last.Ended, []byte(last.ID), limit}, func(rows *sql.Rows) error {
		var e Ending
		err := rows.Scan(&e.ID, &e.Marker, &e.Ended)
		endings = append(endings, e)
		return err
	})
	return endings, err
}
