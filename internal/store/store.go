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

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store/archive"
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
func script(prelude string, files ...string) *redisx.Script {
	return redisx.NewScript(prelude + lua(files...))
}

// Store is safe for concurrent use.
type Store struct {
	*redisx.Redis
	// Installation is random, and fixed when Stride first uses a Redis.
	Installation string

	process     string
	tokens      atomic.Uint64
	watch       watchers
	checks      checks
	conditions  poll[Conditions]
	replication poll[replication]
	archive     *archive.Archive // nil with no access to one
	open        context.Context  // ends with Close
	close       context.CancelFunc

	commits, loads, posts, claims *redisx.Bundler
}

// Open connects to Redis, and refuses data of a format that it does not know.
func Open(ctx context.Context, redisURL string) (*Store, error) {
	r, err := redisx.Dial(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	s := &Store{Redis: r, process: rand.Text()[:12]}
	s.commits = redisx.NewBundler(asynqx.BundleLibrary + luaKeys + luaOperations + lua("snapshot", "turn", "drain", "operations", "commit"))
	s.loads = redisx.NewBundler(luaKeys + fmt.Sprintf("local most_bytes = %d\n", mailBytes) + lua("snapshot", "turn", "load"))
	s.posts = redisx.NewBundler(asynqx.BundleLibrary + luaKeys + lua("drain", "post"))
	s.claims = redisx.NewBundler(lua("confirm_claims"))
	s.open, s.close = context.WithCancel(context.Background())
	s.conditions.open, s.conditions.read = s.open, s.readConditions
	s.replication.open, s.replication.read = s.open, s.readReplication
	if err = s.readMeta(ctx); err == nil {
		err = s.startChecks(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes every connection.
func (s *Store) Close() error {
	s.close()
	return errors.Join(s.watch.close(), s.Redis.Close())
}

// Token returns a string that no other call in any process returns.
func (s *Store) Token() string { return s.process + "." + strconv.FormatUint(s.tokens.Add(1), 36) }
