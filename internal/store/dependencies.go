package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/tasks"
)

const (
	knownKey       = redisx.Prefix + "dependencies" // set: their names
	breakerChannel = "stride:breakers"

	// A dependency's name follows each of these.
	dependencyPrefix = redisx.Prefix + "dependency:" // hash: its breaker, limits and pace
	leasesPrefix     = redisx.Prefix + "leases:"     // sorted set: calls under way, by when their lease ends
	releasedPrefix   = redisx.Prefix + "released:"   // sorted set: tasks on their way from a line to a worker
	roomsPrefix      = redisx.Prefix + "rooms:"      // hash: how many more calls each worker would take
)

// troubledKey is a set: the dependencies that have parked tasks in a partition
// and, at home, those whose breaker is not closed.
func troubledKey(p *redisx.Partition) string { return p.Prefix + "troubled" }

// linePrefix, a queue, a space and a dependency name a sorted set: parked tasks, oldest first.
func linePrefix(p *redisx.Partition) string { return p.Prefix + "line:" }

var (
	dependencyKeys = asynqx.Library + luaKeys + fmt.Sprintf(
		"local lease_lasts, known, troubled, breaker_channel = %d, %q, %q, %q\n"+
			"local dependency_prefix, leases_prefix, released_prefix, rooms_prefix, line_prefix = %q, %q, %q, %q, %q\n",
		LeaseLasts.Milliseconds(), knownKey, troubledKey(redisx.AnyPartition), breakerChannel, dependencyPrefix, leasesPrefix, releasedPrefix, roomsPrefix, linePrefix(redisx.AnyPartition))

	addScript        = script(dependencyKeys, "add_dependencies")
	admitScript      = script(dependencyKeys, "line", "dependency", "admit")
	limitScript      = script(dependencyKeys, "dependency", "limit")
	leaseScript      = script(dependencyKeys, "dependency", "lease")
	setBreakerScript = script(dependencyKeys, "dependency", "set_breaker")
	parkedScript     = script(dependencyKeys, "line", "parked")
	breakersScript   = script(dependencyKeys, "line", "breakers")
)

// Breaker is a breaker as read from Redis.
type Breaker struct {
	flow.Breaker
	NextProbe time.Duration // from now
}

// Dependencies keeps the breakers, limits and parked calls that all workers share.
type Dependencies struct {
	conn *Conn
}

// AddDependencies makes dependencies known to operators.
func (s *Dependencies) AddDependencies(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return addScript.Run(ctx, s.conn.Home(), s.conn.Pool, nil, names).Err()
}

// SetLimit has a dependency's parked calls released at a new limit.
func (s *Dependencies) SetLimit(ctx context.Context, name string, limit tasks.Limit) error {
	return limitScript.Run(ctx, s.conn.Home(), s.conn.Pool, nil, name, limit.Rate, limit.Concurrency).Err()
}

// Breakers returns the breaker of every known dependency, by name.
func (s *Dependencies) Breakers(ctx context.Context) ([]Breaker, error) {
	return s.breakers(ctx, knownKey)
}

// TroubledBreakers leaves out only breakers that are closed and have nothing parked.
func (s *Dependencies) TroubledBreakers(ctx context.Context) ([]Breaker, error) {
	return s.breakers(ctx, troubledKey(s.conn.Home()))
}

func (s *Dependencies) breakers(ctx context.Context, set string) ([]Breaker, error) {
	elsewhere, err := redisx.Gather(s.conn.Partitions[1:], func(p *redisx.Partition) ([]any, error) {
		return parkedScript.Run(ctx, p, s.conn.Shared, nil).Slice()
	})
	if err != nil {
		return nil, err
	}
	rows, err := breakersScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{set}, elsewhere...).Slice()
	breakers := make([]Breaker, len(rows))
	for i := range rows {
		row, b := rows[i].([]any), &breakers[i]
		b.Name, b.State, b.Parked = text(row[0]), flow.BreakerState(text(row[1])), int(row[4].(int64))
		since, nextProbe := row[2].(int64), row[3].(int64)
		if b.NextProbe = time.Duration(nextProbe) * time.Millisecond; since > 0 {
			b.Since = new(time.UnixMilli(since).UTC())
		}
	}
	slices.SortFunc(breakers, func(a, b Breaker) int { return cmp.Compare(a.Name, b.Name) })
	return breakers, err
}

// SubscribeToBreakers gives a message whenever a breaker changes. Close it.
func (s *Dependencies) SubscribeToBreakers(ctx context.Context) *redis.PubSub {
	return s.conn.Pool.Subscribe(ctx, breakerChannel)
}

// Trip opens a breaker, if it is closed.
func (s *Dependencies) Trip(ctx context.Context, name string, firstProbe time.Duration) error {
	return setBreakerScript.Run(ctx, s.conn.Home(), s.conn.Pool, nil, name, "trip", firstProbe.Milliseconds()).Err()
}

// SetBreaker does as an operator says, or gives flow.ErrNotFound.
func (s *Dependencies) SetBreaker(ctx context.Context, name string, mode flow.BreakerMode) error {
	known, err := setBreakerScript.Run(ctx, s.conn.Home(), s.conn.Pool, nil, name, string(mode)).Bool()
	if err == nil && !known {
		return fmt.Errorf("breaker %.80q %w: no worker has a dependency of that name", name, flow.ErrNotFound)
	}
	return err
}

// LeaseLasts is how long a dead worker keeps the probe, or a place under a limit.
const LeaseLasts = 10 * time.Second

// Lease is a call's hold on a dependency, which lapses if its worker dies.
type Lease struct {
	Dependency string
	Holder     string // a Token
	Lasts      time.Duration
}

// Applicant is a task that asks to call a dependency.
type Applicant struct {
	Queue, ID string
	WasParked bool
}

// Admission is the answer to an Applicant.
type Admission string

// The answers. A probe, and any call under a concurrency limit, holds its lease.
const (
	Admitted     Admission = "call"
	AdmitProbe   Admission = "probe"
	RefusedOpen  Admission = "open"
	RefusedLimit Admission = "limited"
)

// Admit decides whether a call may be made now. Trying again is safe.
func (s *Dependencies) Admit(ctx context.Context, l Lease, limit tasks.Limit, a Applicant) (Admission, error) {
	answer, err := admitScript.Run(ctx, s.conn.Home(), s.conn.Shared, nil, l.Dependency, l.Holder, l.Lasts.Milliseconds(),
		limit.Rate, limit.Concurrency, a.WasParked, redisx.PlainName(a.Queue), a.ID).Text()
	return Admission(answer), err
}

// Renew makes a lease last from now.
func (s *Dependencies) Renew(ctx context.Context, l Lease) error {
	return s.lease(ctx, l, "renew", l.Lasts)
}

// Recovered ends a lease. If it is the probe's, the breaker closes.
func (s *Dependencies) Recovered(ctx context.Context, l Lease) error {
	return s.lease(ctx, l, "recovered", 0)
}

// EndLease ends a lease. If it is the probe's, the breaker stays open.
func (s *Dependencies) EndLease(ctx context.Context, l Lease, nextProbe time.Duration) error {
	return s.lease(ctx, l, "end", nextProbe)
}

func (s *Dependencies) lease(ctx context.Context, l Lease, what string, d time.Duration) error {
	return leaseScript.Run(ctx, s.conn.Home(), s.conn.Shared, nil, l.Dependency, l.Holder, what, d.Milliseconds()).Err()
}

// NewHolder returns a name for the holder of a Lease that no other lease has.
func (s *Dependencies) NewHolder() string { return s.conn.Token() }
