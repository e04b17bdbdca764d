package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	releaseLinkScript = script("", "release_link")
	setOnceScript     = redis.NewScript(lua("set_once"))
)

// LinkKey returns the key that signs links, or nil if none has been signed.
func (s *Auth) LinkKey(ctx context.Context) ([]byte, error) {
	key, err := s.conn.Shared.Get(ctx, signingKey).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return key, err
}

// EnsureLinkKey is LinkKey, but makes the key if there is none.
func (s *Auth) EnsureLinkKey(ctx context.Context) ([]byte, error) {
	key, err := s.conn.setOnce(ctx, signingKey, rand.Text()+rand.Text(), 0)
	return []byte(key), err
}

// setOnce returns the value that the key has afterwards.
func (s *Conn) setOnce(ctx context.Context, key, value string, ttl time.Duration) (string, error) {
	return setOnceScript.Run(ctx, s.Pool, []string{key}, value, ttl.Milliseconds()).Text()
}

// LinkUsed reports whether a link is claimed.
func (s *Auth) LinkUsed(ctx context.Context, id string) (bool, error) {
	n, err := s.conn.Shared.Exists(ctx, usedLinkKey(id)).Result()
	return n > 0, err
}

// ClaimLink marks a link as used for ttl, and reports whether this claim did so.
func (s *Auth) ClaimLink(ctx context.Context, id, claim string, ttl time.Duration) (bool, error) {
	holder, err := s.conn.setOnce(ctx, usedLinkKey(id), claim, ttl)
	return holder == claim, err
}

// KeepLinkClaim renews a link's mark, if it has one.
func (s *Auth) KeepLinkClaim(ctx context.Context, id string, ttl time.Duration) error {
	return s.conn.Shared.Expire(ctx, usedLinkKey(id), ttl).Err()
}

// ReleaseLink undoes a claim.
func (s *Auth) ReleaseLink(ctx context.Context, id, claim string) error {
	return releaseLinkScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{usedLinkKey(id)}, claim).Err()
}

// NewClaim returns a claim for ClaimLink that no other call makes.
func (s *Auth) NewClaim() string { return s.conn.Token() }
