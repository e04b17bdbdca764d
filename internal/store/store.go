// Package store keeps definitions and runs in Redis. Its scripts check and
// write; they know no workflow rule and decode no JSON.
package store

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/queue"
)

// format is the version of the key layout and of the records.
const format = 1

//go:embed lua
var sources embed.FS

// lua joins Lua files.
func lua(files ...string) (joined string) {
	for _, name := range files {
		source, err := sources.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		joined += string(source)
	}
	return joined
}

// script is the last of the files; the prelude and the rest define what it calls.
func script(prelude string, files ...string) *redis.Script {
	return redis.NewScript(prelude + lua(files...))
}

// Store is safe for concurrent use.
type Store struct {
	*queue.Redis
	// Installation is random, and fixed when Stride first uses a Redis.
	Installation string

	process string
	tokens  atomic.Uint64
	watch   watchers
}

// Open connects to Redis, and refuses data of a format that it does not know.
func Open(ctx context.Context, redisURL string) (*Store, error) {
	r, err := queue.Dial(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	s := &Store{Redis: r, process: rand.Text()[:12]}
	if err := s.readMeta(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return s, nil
}

func (s *Store) readMeta(ctx context.Context) error {
	pipe := s.Pool.Pipeline()
	pipe.HSetNX(ctx, metaKey, "format", format)
	pipe.HSetNX(ctx, metaKey, "installation", rand.Text())
	meta := pipe.HGetAll(ctx, metaKey)
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("read %s: %w", metaKey, err)
	}
	if found := meta.Val()["format"]; found != strconv.Itoa(format) {
		return fmt.Errorf("this Redis holds Stride data of format %s, and this build reads format %d: upgrade it", found, format)
	}
	s.Installation = meta.Val()["installation"]
	return nil
}

// Close closes every connection.
func (s *Store) Close() error { return errors.Join(s.watch.close(), s.Redis.Close()) }

// Token returns a string that no other call in any process returns.
func (s *Store) Token() string { return s.process + "." + strconv.FormatUint(s.tokens.Add(1), 36) }

// sharedBytes is the most that one call may send on the shared connection.
const sharedBytes = 64 << 10

func (s *Store) connFor(bytes int) redis.Scripter {
	if bytes > sharedBytes {
		return s.Pool
	}
	return s.Shared
}
