package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
)

// The masters of a cluster can lose their data one by one, so there each partition
// has the installation's ID too. markedField of the meta says that all have been given it.
const markedField = "marked"

var (
	markPartitionScript = script(asynqx.Library, "mark_partition")
	// A plain HSET would keep a process from opening a full Redis.
	setMarkedScript = "redis.call('HDEL', KEYS[1], '') return redis.call('HSET', KEYS[1], ARGV[1], '1')"
)

// installationKey is a string, used only on a cluster: the installation's ID.
func installationKey(p *redisx.Partition) string { return p.Prefix + "installation" }

// readMeta writes only to a new Redis, so that a process can open a full one.
func (s *Conn) readMeta(ctx context.Context) error {
	partitions := strconv.Itoa(len(s.Partitions))
	meta, err := s.Pool.HGetAll(ctx, metaKey).Result()
	if err == nil && meta["format"] == "" {
		tx := s.Pool.TxPipeline()
		tx.HSetNX(ctx, metaKey, "format", format)
		tx.HSetNX(ctx, metaKey, "installation", rand.Text())
		tx.HSetNX(ctx, metaKey, "partitions", partitions)
		written := tx.HGetAll(ctx, metaKey)
		_, err = tx.Exec(ctx)
		meta = written.Val()
	}
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", metaKey, err)
	case meta["format"] != strconv.Itoa(format):
		return fmt.Errorf("this Redis holds Stride data of format %s, and this build reads format %d: upgrade it", meta["format"], format)
	case meta["partitions"] != partitions:
		return fmt.Errorf("this Redis holds Stride data in %s partitions, and would be read as %s: data cannot move between a single Redis and a cluster", meta["partitions"], partitions)
	}
	s.Installation = meta["installation"]
	if len(s.Partitions) == 1 {
		return nil
	}
	if meta[markedField] == "" {
		if err := s.markPartitions(ctx); err != nil {
			return fmt.Errorf("mark the partitions: %w", err)
		}
	}
	loss, err := s.findLoss(ctx)
	if loss != "" {
		return errors.New(loss)
	}
	return err
}

func (s *Conn) markPartitions(ctx context.Context) error {
	_, err := redisx.Gather(s.Partitions, func(p *redisx.Partition) ([]struct{}, error) {
		return nil, markPartitionScript.Run(ctx, p, s.Pool, []string{installationKey(p)}, s.Installation).Err()
	})
	if err != nil {
		return err
	}
	return s.Pool.Eval(ctx, setMarkedScript, []string{metaKey}, markedField).Err()
}

// findLoss says what Redis has lost of the installation that the store opened, or
// gives "". A loss on one master stands beside an error from another.
func (s *Conn) findLoss(ctx context.Context) (loss string, err error) {
	pipe := s.Pool.Pipeline()
	ids := []*redis.StringCmd{pipe.HGet(ctx, metaKey, "installation")}
	if len(s.Partitions) > 1 {
		for _, p := range s.Partitions {
			ids = append(ids, pipe.Get(ctx, installationKey(p)))
		}
	}
	_, sent := pipe.Exec(ctx)
	for i, id := range ids {
		switch {
		case id.Err() != nil && !errors.Is(id.Err(), redis.Nil):
			err = id.Err()
		case id.Err() == nil && id.Val() == "": // it was never sent
			err = sent
		case id.Val() == s.Installation:
		case i == 0 && id.Val() != "":
			return "Redis has been emptied or replaced since this process connected, and holds other data: restart this process if that is the data to use, or else bring the earlier data back", nil
		case i == 0:
			return "Redis has been emptied or replaced since this process connected: bring its data back or, to start anew, restart every process that uses it", nil
		default:
			return fmt.Sprintf("the master of partition %d does not have the same data as the rest of the Redis cluster: restore the master that was emptied or replaced", i-1), nil
		}
	}
	return "", err
}

// Installed reports whether Stride has used a Redis, and writes nothing to it.
func Installed(ctx context.Context, r *redisx.Redis) (bool, error) {
	n, err := r.Pool.Exists(ctx, metaKey).Result()
	return n > 0, err
}
