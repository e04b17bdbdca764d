// Package redisx is how Stride talks to a Redis, alone, behind Sentinel or as a
// cluster: connections, partitions, scripts, bundles of calls, replicas and health.
package redisx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
)

// Redis is a process's connections to a Redis, with or without Sentinel, or to a
// Redis Cluster.
type Redis struct {
	// Shared pipelines the calls of all goroutines over one connection to each
	// server. It ignores contexts, and a large value on it would hold up the rest.
	Shared *redis.AutoPipeliner
	// Pool is for calls that block, or that move much data.
	Pool redis.UniversalClient
	// Partitions hold the runs.
	Partitions []*Partition
	// Intake holds the queue to which other services send starts. On a cluster it
	// is not among the Partitions.
	Intake *Partition

	url     string
	addr    string               // as the URL has it
	cluster *redis.ClusterClient // nil on a single Redis
	halt    atomic.Pointer[Halt]
}

// Dial connects to the Redis at a URL.
func Dial(ctx context.Context, redisURL string) (*Redis, error) {
	client, addr, err := newClient(redisURL)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	r := &Redis{Pool: client, url: redisURL, addr: addr}
	r.cluster, _ = client.(*redis.ClusterClient)
	r.partition()
	if r.Shared, err = client.AutoPipelineWithOptions(&redis.AutoPipelineOptions{FullDuplex: true}); err == nil {
		_, err = Gather(r.WithQueues(), func(p *Partition) ([]struct{}, error) { return nil, p.readClock(ctx) })
	}
	if err == nil && r.cluster == nil {
		err = r.refuseClusterNode(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("connect to Redis at %s: %w", addr, err), r.Close())
	}
	return r, nil
}

func (r *Redis) refuseClusterNode(ctx context.Context) error {
	masters, err := r.Health(ctx)
	if err == nil && masters[0].node {
		return errors.New("it is a node of a cluster: start its URL with redis+cluster://")
	}
	return err
}

// Addr is the address that the URL has.
func (r *Redis) Addr() string { return r.addr }

// IsCluster reports whether there is more than one partition.
func (r *Redis) IsCluster() bool { return r.cluster != nil }

// NewClient returns another client of the same Redis, which Close leaves open.
func (r *Redis) NewClient() (redis.UniversalClient, error) {
	client, _, err := newClient(r.url)
	return client, err
}

// ReadTimeout is how long a call waits for its reply.
func (r *Redis) ReadTimeout() time.Duration {
	if r.cluster != nil {
		return r.cluster.Options().ReadTimeout
	}
	return r.Pool.(*redis.Client).Options().ReadTimeout
}

// Close closes every connection.
func (r *Redis) Close() error { return r.Pool.Close() }

// Home is the partition that also holds what all of them share.
func (r *Redis) Home() *Partition { return r.Partitions[0] }

// Now is the time for whatever belongs to no run.
func (r *Redis) Now(ctx context.Context) time.Time { return r.Home().Now(ctx) }

// Transient reports whether an error says that Redis is out of reach or not
// ready, so that the same call may work later.
func Transient(err error) bool {
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	is := func(target error) bool { return errors.Is(err, target) }
	return slices.ContainsFunc(transientErrors, is) || moving(err) ||
		HasErrorPrefix(err, "LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "OOM", "EXECABORT", "UNBLOCKED", "max number of clients")
}

var transientErrors = []error{io.EOF, io.ErrUnexpectedEOF, redis.ErrPoolTimeout, redis.ErrClusterTopologyUnhealthy, flow.ErrUnconfirmed}

// IsRefusal reports whether Redis has answered with an error that waiting will not end.
func IsRefusal(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return answered && !Transient(err)
}

// moving reports whether a cluster refused a call because its slot is changing hands.
func moving(err error) bool { return HasErrorPrefix(err, "TRYAGAIN", "CLUSTERDOWN", "MOVED ", "ASK ") }

// HasErrorPrefix reports whether Redis has answered with an error that begins in one of these ways.
func HasErrorPrefix(err error, prefixes ...string) bool {
	return err != nil && slices.ContainsFunc(prefixes, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}
