// Package store keeps definitions and runs in Redis. Its scripts decode no JSON,
// and hold only the rules that must be decided with a write.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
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

// Store is a connection, and a store for each concern that uses it. Give a
// consumer only the one that it needs. All are safe for concurrent use.
type Store struct {
	*Conn

	Runs         Runs
	Tasks        Tasks
	Lists        Lists
	Watches      Watches
	Definitions  Definitions
	Auth         Auth
	Deliveries   Deliveries
	Dependencies Dependencies
	Batches      Batches
	Stats        Stats
	Processes    Processes
	Archive      Archive
	Capacity     Capacity
	Checks       Checks
}

// Open connects to Redis, and refuses data of a format that it does not know.
func Open(ctx context.Context, redisURL string) (*Store, error) {
	conn, err := dial(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	s := &Store{Conn: conn}
	s.Runs = Runs{conn: conn, archive: &s.Archive, tasks: &s.Tasks}
	s.Tasks = Tasks{conn: conn, runs: &s.Runs}
	s.Lists = Lists{conn: conn, archive: &s.Archive}
	s.Watches = Watches{conn: conn, runs: &s.Runs}
	s.Definitions = Definitions{conn: conn, checks: &s.Checks}
	s.Auth = Auth{conn: conn, lists: &s.Lists}
	s.Deliveries = Deliveries{conn: conn}
	s.Dependencies = Dependencies{conn: conn}
	s.Batches = Batches{conn: conn}
	s.Stats = Stats{conn: conn}
	s.Processes = Processes{conn: conn}
	s.Archive = Archive{conn: conn, runs: &s.Runs, tasks: &s.Tasks}
	s.Capacity = Capacity{conn: conn}
	s.Checks = Checks{conn: conn}

	s.Runs.commits = redisx.NewBundler(asynqx.BundleLibrary + luaKeys + luaOperations + lua("snapshot", "turn", "drain", "operations", "commit"))
	s.Runs.loads = redisx.NewBundler(luaKeys + fmt.Sprintf("local most_bytes = %d\n", mailBytes) + lua("snapshot", "turn", "load"))
	s.Tasks.posts = redisx.NewBundler(asynqx.BundleLibrary + luaKeys + lua("drain", "post"))
	s.Tasks.claims = redisx.NewBundler(lua("confirm_claims"))
	s.Capacity.conditions.open, s.Capacity.conditions.read = conn.open, s.Capacity.readConditions
	if err = conn.readMeta(ctx); err == nil {
		err = s.Checks.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes every connection.
func (s *Store) Close() error {
	s.close()
	return errors.Join(s.Watches.close(), s.Redis.Close())
}
