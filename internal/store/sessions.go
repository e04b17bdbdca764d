package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
)

// Grant says whom a browser's secret stands for. It is kept under the secret's digest.
type Grant struct {
	// Holder is who logged in. A token may have been revoked since.
	Holder flow.Token `json:"holder"`
	// Proof ties a grant to what Redis does not know: the admin token, or the
	// settings that admitted a person through OpenID Connect.
	Proof []byte `json:"proof,omitempty"`
}

// GrantKind keeps a secret of one kind from being used as another.
type GrantKind string

// The kinds of grant. Only a session can be used twice.
const (
	Session   GrantKind = "session"
	LoginLink GrantKind = "login_link"
)

// grantKey is a string, a Grant. It expires.
func grantKey(kind GrantKind, secret string) string {
	return redisx.Prefix + string(kind) + ":" + digestOf(secret)
}

// SaveGrant keeps a grant for a while. It waits for no replica and works on a full
// Redis, so that an operator can log in to mend either.
func (s *Auth) SaveGrant(ctx context.Context, kind GrantKind, secret string, g Grant, lasts time.Duration) error {
	record, err := jsonx.Marshal(g)
	if err != nil {
		return err
	}
	_, err = s.conn.setOnce(ctx, grantKey(kind, secret), string(record), lasts)
	return err
}

// UseGrant returns the grant that has this secret, or flow.ErrNotFound.
func (s *Auth) UseGrant(ctx context.Context, kind GrantKind, secret string) (g Grant, err error) {
	read := s.conn.Pool.GetDel
	if kind == Session {
		read = s.conn.Pool.Get
	}
	record, err := read(ctx, grantKey(kind, secret)).Bytes()
	if errors.Is(err, redis.Nil) {
		return g, fmt.Errorf("%s %w", kind, flow.ErrNotFound)
	} else if err != nil {
		return g, err
	}
	err = jsonx.Unmarshal(record, &g)
	return g, err
}

// EndSession deletes a session, if there is one, and returns once replicas have that.
func (s *Auth) EndSession(ctx context.Context, secret string) error {
	return s.conn.revoke(ctx, deleteScript, []string{grantKey(Session, secret)})
}

// DropSession is EndSession for one that a login replaces. It waits for no replica.
func (s *Auth) DropSession(ctx context.Context, secret string) error {
	return s.conn.Pool.Del(ctx, grantKey(Session, secret)).Err()
}
