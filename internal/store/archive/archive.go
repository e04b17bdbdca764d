// Package archive keeps finished runs in PostgreSQL or SQLite, with the same SQL
// for both. It links no driver, and stores bytes that it does not interpret.
package archive

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// format is the version of the tables and of what they hold.
const format = 1

// txMode is a kind of transaction.
type txMode struct {
	readOnly bool
	timeout  time.Duration // a database that hangs holds up a caller for no longer
}

var (
	readOnly  = txMode{true, 10 * time.Second}
	readWrite = txMode{false, 2 * time.Minute}
)

// Users' text is BYTEA, which SQLite takes for a BLOB: both databases then sort
// it as Redis does, and neither refuses a byte.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS stride_meta (
		one INTEGER PRIMARY KEY, format INTEGER NOT NULL, installation TEXT NOT NULL, id TEXT NOT NULL)`,
	`CREATE TABLE IF NOT EXISTS stride_runs (
		id BYTEA PRIMARY KEY, marker BYTEA NOT NULL, digest BYTEA NOT NULL, ended BIGINT NOT NULL,
		head BYTEA NOT NULL, records BYTEA NOT NULL, entries BYTEA NOT NULL)`,
	`CREATE INDEX IF NOT EXISTS stride_runs_ended ON stride_runs (ended)`,
	`CREATE TABLE IF NOT EXISTS stride_events (
		run BYTEA NOT NULL, last_seq BIGINT NOT NULL, events BYTEA NOT NULL, PRIMARY KEY (run, last_seq))`,
	`CREATE TABLE IF NOT EXISTS stride_lists (entry BYTEA PRIMARY KEY)`,
}

// ErrUnfit says that a database is not one that this installation may use.
var ErrUnfit = errors.New("the archive cannot be used")

// DatabaseError marks the error of a transaction, as a lost connection would else
// look the same as one to Redis.
type DatabaseError struct{ error }

func (e DatabaseError) Unwrap() error { return e.error }

// Archive is safe for concurrent use.
type Archive struct {
	db           *sql.DB
	installation string
	id           atomic.Pointer[string]
}

// New does not connect yet.
func New(db *sql.DB, installation string) *Archive {
	return &Archive{db: db, installation: installation}
}

// ID tells this archive from any other. It refuses one of a newer format, or of
// another installation.
func (a *Archive) ID(ctx context.Context) (id string, err error) {
	if id := a.id.Load(); id != nil {
		return *id, nil
	}
	err = a.transact(ctx, readOnly, func(ctx context.Context, tx *sql.Tx) (err error) {
		id, err = a.readMeta(ctx, tx)
		return err
	})
	return id, err
}

func (a *Archive) readMeta(ctx context.Context, tx *sql.Tx) (id string, err error) {
	var found int
	var installation string
	err = query(ctx, tx, `SELECT format, installation, id FROM stride_meta`, nil, func(row *sql.Rows) error {
		return row.Scan(&found, &installation, &id)
	})
	switch {
	case err != nil:
		return "", err
	case id == "":
		return "", sql.ErrNoRows
	case found != format:
		return "", fmt.Errorf("%w: it is of format %d, and this build reads format %d: upgrade it", ErrUnfit, found, format)
	case installation != a.installation:
		return "", fmt.Errorf("%w: it belongs to installation %s, and this Redis is %s: give each Redis a database of its own", ErrUnfit, installation, a.installation)
	}
	if a.id.CompareAndSwap(nil, &id); *a.id.Load() != id {
		return "", fmt.Errorf("%w: another archive has taken its place", ErrUnfit)
	}
	return id, nil
}

// Create makes the tables, unless they exist, and returns the ID.
func (a *Archive) Create(ctx context.Context) (string, error) {
	id, err := a.ID(ctx)
	if err == nil || errors.Is(err, ErrUnfit) {
		return id, err
	}
	err = a.transact(ctx, readWrite, func(ctx context.Context, tx *sql.Tx) error {
		for _, statement := range schema {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		return query(ctx, tx, `INSERT INTO stride_meta VALUES (1, $1, $2, $3) ON CONFLICT DO NOTHING`, []any{format, a.installation, rand.Text()}, nil)
	})
	// Of two schedulers that create the tables at once, one fails and then finds them.
	id, readErr := a.ID(ctx)
	if readErr != nil && err != nil {
		return "", err
	}
	return id, readErr
}

func (a *Archive) transact(ctx context.Context, mode txMode, do func(context.Context, *sql.Tx) error) (err error) {
	defer func() {
		if err != nil {
			err = DatabaseError{err}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, mode.timeout)
	defer cancel()
	tx, err := a.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: mode.readOnly})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := do(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// write is a transaction on tables that are still this archive's, and of this format.
func (a *Archive) write(ctx context.Context, do func(context.Context, *sql.Tx) error) error {
	return a.transact(ctx, readWrite, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := a.readMeta(ctx, tx); err != nil {
			return err
		}
		return do(ctx, tx)
	})
}

// read is a transaction of one query.
func (a *Archive) read(ctx context.Context, statement string, args []any, each func(*sql.Rows) error) error {
	return a.transact(ctx, readOnly, func(ctx context.Context, tx *sql.Tx) error { return query(ctx, tx, statement, args, each) })
}
