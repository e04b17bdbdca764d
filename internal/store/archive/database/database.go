// Package database opens the database behind an archive's URL. It links the
// PostgreSQL driver, so no client or worker may import it.
package database

import (
	"database/sql"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/stride/stride/internal/config/address"
	"github.com/stride/stride/internal/store/archive"
)

const (
	maxConnections = 16
	maxIdleTime    = time.Minute
)

// Open takes a postgres:// URL or, in a program that links that driver,
// "sqlite:" and a path. It does not connect yet, and no error quotes the URL.
func Open(archiveURL string) (db *sql.DB, err error) {
	archiveURL = strings.TrimSpace(archiveURL)
	switch scheme, rest, _ := strings.Cut(archiveURL, ":"); strings.ToLower(scheme) {
	case "postgres", "postgresql":
		db, err = openPostgres(rest)
	case "sqlite":
		db, err = openSQLite(rest)
	default:
		err = errors.New("the archive's URL must start with postgres://")
	}
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db, nil
}

var errBadURL = errors.New("the archive's URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE?SETTING=VALUE, " +
	"or has a bad setting; " + address.EscapeAdvice)

func openPostgres(rest string) (*sql.DB, error) {
	if !strings.HasPrefix(rest, "//") || strings.Count(rest, "@") > 1 || address.HasStrayAt(rest) {
		return nil, errBadURL
	}
	config, err := pgx.ParseConfig("postgres:" + rest)
	if err != nil {
		return nil, errBadURL // its error quotes the URL, and may miss the password
	}
	return sql.OpenDB(connector{stdlib.GetConnector(*config)}), nil
}

func openSQLite(path string) (*sql.DB, error) {
	if !slices.Contains(sql.Drivers(), "sqlite") {
		return nil, errors.New("only `stride dev` can archive to SQLite: give this program a postgres:// URL")
	}
	if path == "" || path == ":memory:" {
		return nil, errors.New("the archive's URL must name a file, as in sqlite:archive.db")
	}
	const settings = "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	return sql.Open("sqlite", "file:"+url.PathEscape(path)+settings)
}

// Refused reports whether an error calls for an operator, and is no outage: the
// archive is unfit, or the login, the database's name or the rights are wrong.
func Refused(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		const noDatabase, noSchema, noRight, loginClass = "3D000", "3F000", "42501", "28"
		return slices.Contains([]string{noDatabase, noSchema, noRight}, answer.Code) || strings.HasPrefix(answer.Code, loginClass)
	}
	return errors.Is(err, archive.ErrUnfit)
}
