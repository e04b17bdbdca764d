package redisx

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/tasks"
)

// Prefix starts every key of the home partition. Redis Cluster hashes it as "{0",
// as it does the keys of a queue named "{0}name".
const Prefix = "stride:{{0}:"

const clusterPartitions = 16

// Partition is a set of keys and queues that share a cluster slot, so that one
// script may use them all.
type Partition struct {
	Prefix string // of its keys
	Index  int

	redis   *Redis
	tag     string // goes before the name of each of its queues
	variant int    // which text of a Script it runs
	clock   atomic.Pointer[reading]
}

func (r *Redis) partition() {
	if r.cluster == nil {
		r.Intake = &Partition{Prefix: Prefix, redis: r}
		r.Partitions = []*Partition{r.Intake}
		return
	}
	for i := range clusterPartitions {
		tag := "{" + strconv.Itoa(i) + "}"
		r.Partitions = append(r.Partitions, &Partition{Prefix: "stride:{" + tag + ":", Index: i, redis: r, tag: tag, variant: 1 + i})
	}
	r.Intake = &Partition{Prefix: "stride:{" + tasks.SchedulerQueue + "}:", Index: clusterPartitions, redis: r, variant: 1 + clusterPartitions}
}

// WithQueues returns every partition that has queues.
func (r *Redis) WithQueues() []*Partition {
	if r.cluster == nil {
		return r.Partitions
	}
	return append(slices.Clone(r.Partitions), r.Intake)
}

// Redis is the Redis that holds the partition.
func (p *Partition) Redis() *Redis { return p.redis }

// HasQueue reports whether a queue of this name may be in the partition.
func (p *Partition) HasQueue(queue string) bool {
	return p.Index < clusterPartitions || queue == tasks.SchedulerQueue
}

// Locate reads a queue's name in Asynq.
func (r *Redis) Locate(name string) (p *Partition, queue string) {
	if queue = PlainName(name); queue == name {
		return r.Intake, queue
	}
	index, _ := strconv.Atoi(name[1 : len(name)-len(queue)-1]) // this package made the name
	return r.Partitions[index], queue
}

// AsynqName is the name that a queue of the partition has in Asynq.
func (p *Partition) AsynqName(queue string) string { return p.tag + queue }

// PlainName is a queue's name in Asynq, less its partition.
func PlainName(name string) string { return name[strings.IndexByte(name, '}')+1:] }

// Gather reads from partitions at once, and joins what they give in their order.
func Gather[T any](partitions []*Partition, read func(*Partition) ([]T, error)) ([]T, error) {
	if len(partitions) == 1 {
		return read(partitions[0])
	}
	parts := make([][]T, len(partitions))
	var reads errgroup.Group
	for i, p := range partitions {
		reads.Go(func() (err error) {
			parts[i], err = read(p)
			return err
		})
	}
	err := reads.Wait()
	return slices.Concat(parts...), err
}

// Master is the client of the server that holds the partition now.
func (p *Partition) Master(ctx context.Context) (*redis.Client, error) {
	if p.redis.cluster == nil {
		return p.redis.Pool.(*redis.Client), nil
	}
	return p.redis.cluster.MasterForKey(ctx, p.Prefix)
}

// FindMaster has a cluster's client look for another master, which after a timeout it
// would not.
func (p *Partition) FindMaster(ctx context.Context) {
	if p.redis.cluster != nil {
		p.redis.cluster.ReloadState(ctx)
	}
}

// reading pairs Redis's time with a moment on the local monotonic clock.
type reading struct {
	local, remote time.Time
	margin        time.Duration // by how much remote may be ahead
}

const clockMaxAge = 5 * time.Second

// Now is the time by the partition's server, which all processes go by so that
// their own may be wrong. It is ahead by at most a round trip, so no wait is set too short.
func (p *Partition) Now(ctx context.Context) time.Time {
	last := p.clock.Load()
	if age := time.Since(last.local); age > clockMaxAge {
		if p.clock.CompareAndSwap(last, &reading{last.local.Add(age), last.remote.Add(age), last.margin}) {
			_ = p.readClock(ctx) // the old reading is still the best there is
		}
		last = p.clock.Load()
	}
	return last.remote.Add(time.Since(last.local))
}

// HasCome reports whether a time has come for certain. If only the error of Now
// leaves that open, it first waits that out.
func (p *Partition) HasCome(ctx context.Context, t time.Time) bool {
	past := p.Now(ctx).Sub(t)
	doubt := p.clock.Load().margin - past
	return past >= 0 && (doubt <= 0 || Sleep(ctx, doubt))
}

// readClock keeps the better of two readings, as the first may wait for a
// connection, and rejects a slow one once it has any.
func (p *Partition) readClock(ctx context.Context) error {
	master, err := p.Master(ctx)
	if err != nil {
		return err
	}
	best := time.Second / 4
	for range 2 {
		sent := time.Now()
		remote, err := master.Time(ctx).Result()
		if err != nil {
			return err
		}
		if took := time.Since(sent); took < best || p.clock.Load() == nil {
			best = took
			p.clock.Store(&reading{sent, remote, took})
		}
	}
	return nil
}
