package archive

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// Copy names one run at one version.
type Copy struct {
	ID     string
	Marker string // differs between two runs that have had the same ID
	Digest string // of the head, which differs between any two runs or versions
}

// Run is all that is kept of a run.
type Run struct {
	Copy
	Ended   int64 // Unix milliseconds
	Head    string
	Records []string // each other record's name, and then its value
	Events  []string
	Entries []Entry
}

// Entry is a member of a list.
type Entry struct{ List, Member string }

// A row holds about this much of a history, so that a page of a long one is cheap to read.
const (
	rowEvents = 256
	rowBytes  = 256 << 10
)

// Save adds runs, all or none. It leaves out those whose ID the archive has
// already, and returns what it holds under each ID.
func (a *Archive) Save(ctx context.Context, runs []*Run) (held map[string]Copy, err error) {
	err = a.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		held, err = insert(ctx, tx, runs)
		return err
	})
	return held, err
}

// Extend puts a later version of a run in the place of a copy, but only if its history
// begins with all of that copy's. So no event that was archived is ever lost.
func (a *Archive) Extend(ctx context.Context, run *Run, old Copy) (extends bool, err error) {
	events, err := a.Events(ctx, run.ID, 0, len(run.Events)+1)
	if err != nil || old.Marker != run.Marker || len(events) > len(run.Events) || !slices.Equal(events, run.Events[:len(events)]) {
		return false, err
	}
	return true, a.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err = remove(ctx, tx, []Copy{old}); err == nil {
			_, err = insert(ctx, tx, []*Run{run})
		}
		return err
	})
}

func insert(ctx context.Context, tx *sql.Tx, runs []*Run) (held map[string]Copy, err error) {
	// Two schedulers that save the same runs then take their locks in one order.
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *Run) int { return strings.Compare(a.ID, b.ID) })
	held = make(map[string]Copy, len(runs))
	hold := eachCopy(func(c Copy) { held[c.ID] = c })
	rows, entriesOf := make([]any, 0, 7*len(runs)), make([][]string, len(runs))
	for i, r := range runs {
		for _, e := range r.Entries {
			entriesOf[i] = append(entriesOf[i], listPrefix(e.List)+e.Member)
		}
		rows = append(rows, []byte(r.ID), []byte(r.Marker), []byte(r.Digest), r.Ended, []byte(r.Head), pack(r.Records), pack(entriesOf[i]))
	}
	if err := queryRows(ctx, tx, `INSERT INTO stride_runs VALUES ... ON CONFLICT DO NOTHING RETURNING id, marker, digest`, 7, rows, hold); err != nil {
		return nil, err
	}
	var events, entries, present []any
	for i, r := range runs {
		if _, added := held[r.ID]; added {
			events, entries = r.appendEventRows(events), append(entries, blobs(entriesOf[i])...)
		} else {
			present = append(present, []byte(r.ID))
		}
	}
	if err := queryRows(ctx, tx, `INSERT INTO stride_events VALUES ...`, 3, events, nil); err != nil {
		return nil, err
	}
	if err := queryRows(ctx, tx, `INSERT INTO stride_lists VALUES ...`, 1, entries, nil); err != nil {
		return nil, err
	}
	return held, queryRows(ctx, tx, `SELECT id, marker, digest FROM stride_runs WHERE id IN (...)`, 1, present, hold)
}

func (r *Run) appendEventRows(rows []any) []any {
	first, size := 0, 0
	for i, event := range r.Events {
		if size += len(event); size >= rowBytes || i+1-first == rowEvents || i+1 == len(r.Events) {
			rows = append(rows, []byte(r.ID), i+1, pack(r.Events[first:i+1]))
			first, size = i+1, 0
		}
	}
	return rows
}

func eachCopy(take func(Copy)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var c Copy
		err := rows.Scan(&c.ID, &c.Marker, &c.Digest)
		take(c)
		return err
	}
}

// Delete deletes these very copies, and none that has taken the place of one.
func (a *Archive) Delete(ctx context.Context, copies []Copy) error {
	if len(copies) == 0 {
		return nil
	}
	return a.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return remove(ctx, tx, copies) })
}

func remove(ctx context.Context, tx *sql.Tx, copies []Copy) error {
	var pairs, ids, entries []any
	for _, c := range copies {
		pairs = append(pairs, []byte(c.ID), []byte(c.Digest))
	}
	// PostgreSQL learns the type of a parameter in VALUES only from the first row.
	const statement = `WITH old (id, digest) AS (VALUES (CAST(NULL AS BYTEA), CAST(NULL AS BYTEA)), ...)
		DELETE FROM stride_runs WHERE id IN (SELECT id FROM old) AND digest IN (SELECT digest FROM old) RETURNING id, entries`
	err := queryRows(ctx, tx, statement, 2, pairs, func(rows *sql.Rows) error {
		var id, packed []byte
		if err := rows.Scan(&id, &packed); err != nil {
			return err
		}
		own, err := unpack(packed)
		ids, entries = append(ids, id), append(entries, blobs(own)...)
		return err
	})
	if err != nil {
		return err
	}
	if err := queryRows(ctx, tx, `DELETE FROM stride_events WHERE run IN (...)`, 1, ids, nil); err != nil {
		return err
	}
	return queryRows(ctx, tx, `DELETE FROM stride_lists WHERE entry IN (...)`, 1, entries, nil)
}
