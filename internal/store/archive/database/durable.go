package database

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5/stdlib"
)

// A run leaves Redis once its transaction has committed, so that must be on disk, and
// on any synchronous standby, whatever the server's default. And a frozen scheduler must
// not keep its locks. These hold for one transaction, as a pooler shares sessions.
const writeSettings = `SELECT set_config('idle_in_transaction_session_timeout', '30s', true),
	CASE WHEN current_setting('synchronous_commit') IN ('off', 'local') THEN set_config('synchronous_commit', 'on', true) END`

// connector makes connections to PostgreSQL whose transactions have the writeSettings.
type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	plain, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn{plain.(*stdlib.Conn)}, nil
}

type conn struct{ *stdlib.Conn }

func (c conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	if err != nil || options.ReadOnly {
		return tx, err
	}
	if _, err := c.ExecContext(ctx, writeSettings, nil); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}
