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
func (s *Store) LinkKey(ctx context.Context) ([]byte, error) {
	key, err := s.Shared.Get(ctx, signingKey).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return key, err
}

// EnsureLinkKey is LinkKey, but makes the key if there is none.
func (s *Store) EnsureLinkKey(ctx context.Context) ([]byte, error) {
	key, err := s.setOnce(ctx, signingKey, rand.Text()+rand.Text(), 0)
	return []byte(key), err
}

// setOnce returns the value that the key has afterwards.
func (s *Store) setOnce(ctx context.Context, key, value string, ttl time.Duration) (string, error) {
	return setOnceScript.Run(ctx, s.Pool, []string{key}, value, ttl.Milliseconds()).Text()
}

// LinkUsed reports whether a link is claimed.
func (s *Store) LinkUsed(ctx context.Context, id string) (bool, error) {
	n, err := s.Shared.Exists(ctx, usedLinkKey(id)).Result()
	return n > 0, err
}

// ClaimLink marks a link as used for ttl, and reports whether this claim did so.
func (s *Store) ClaimLink(ctx context.Context, id, claim string, ttl time.Duration) (bool, error) {
	holder, err := s.setOnce(ctx, usedLinkKey(id), claim, ttl)
	return holder == claim, err
}

// KeepLinkClaim renews a link's mark, if it has one.
func (s *Store) KeepLinkClaim(ctx context.Context, id string, ttl time.Duration) error {
	return s.Shared.Expire(ctx, usedLinkKey(id), ttl).Err()
}

// ReleaseLink undoes a claim.
func (s *Store) ReleaseLink(ctx context.Context, id, claim string) error {
	return releaseLinkScript.Run(ctx, s.Home(), s.Pool, []string{usedLinkKey(id)}, claim).Err()
}
