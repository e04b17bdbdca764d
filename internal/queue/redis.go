package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Redis is a process's connections to Redis, and its view of Redis's clock.
type Redis struct {
	// Shared pipelines the calls of all goroutines over one connection. It
	// ignores contexts, and a large value on it would hold up the rest.
	Shared *redis.AutoPipeliner
	// Pool is for calls that block, or that move much data.
	Pool *redis.Client

	clock atomic.Pointer[reading]
}

// reading pairs Redis's time with a moment on the local monotonic clock.
type reading struct{ local, remote time.Time }

const clockMaxAge = 5 * time.Second

// Dial connects to the Redis at a redis://, rediss:// or unix:// URL.
func Dial(ctx context.Context, redisURL string) (*Redis, error) {
	options, err := redis.ParseURL(redisURL)
	if err != nil {
		if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
			err = errors.New("it is not a URL such as redis://:password@host:6379/0") // and may hold a password
		}
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	options.DialerRetries = 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	r := &Redis{Pool: redis.NewClient(options)}
	if r.Shared, err = r.Pool.AutoPipelineWithOptions(&redis.AutoPipelineOptions{FullDuplex: true}); err == nil {
		err = r.readClock(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("connect to Redis at %s: %w", options.Addr, err), r.Close())
	}
	return r, nil
}

// Close closes every connection.
func (r *Redis) Close() error { return r.Pool.Close() }

// Now is the time by Redis's clock, which all processes go by so that their own
// may be wrong. It errs late, by at most a round trip: nothing gets due early.
func (r *Redis) Now(ctx context.Context) time.Time {
	last := r.clock.Load()
	if age := time.Since(last.local); age > clockMaxAge {
		if r.clock.CompareAndSwap(last, &reading{last.local.Add(age), last.remote.Add(age)}) {
			_ = r.readClock(ctx) // the old reading is still the best there is
		}
		last = r.clock.Load()
	}
	return last.remote.Add(time.Since(last.local))
}

// readClock keeps the better of two readings, as the first may wait for a
// connection, and rejects a slow one once it has any.
func (r *Redis) readClock(ctx context.Context) error {
	best := time.Second / 4
	for range 2 {
		sent := time.Now()
		remote, err := r.Pool.Time(ctx).Result()
		if err != nil {
			return err
		}
		if took := time.Since(sent); took < best || r.clock.Load() == nil {
			best = took
			r.clock.Store(&reading{sent, remote})
		}
	}
	return nil
}

// Transient reports whether an error says that Redis is out of reach or not
// ready, so that the same call may work later.
func Transient(err error) bool {
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, redis.ErrPoolTimeout) {
		return true
	}
	return slices.ContainsFunc([]string{"LOADING", "BUSY", "READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "OOM", "max number of clients"},
		func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}
