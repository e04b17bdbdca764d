package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/queue"
)

// ListSize is the number of entries in a list.
func (s *Store) ListSize(ctx context.Context, list string) (size int64, err error) {
	replies, err := s.Pool.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, p := range s.Partitions {
			pipe.ZCard(ctx, listKey(p, list))
		}
		return nil
	})
	for _, reply := range replies {
		size += reply.(*redis.IntCmd).Val()
	}
	return size, err
}

// Oldest returns the time of a list's oldest entry, or the zero time if it is empty.
func (s *Store) Oldest(ctx context.Context, list string) (time.Time, error) {
	first, err := queue.Gather(s.Partitions, func(p *queue.Partition) ([]string, error) {
		return s.Shared.ZRange(ctx, listKey(p, list), 0, 0).Result()
	})
	if err != nil || len(first) == 0 {
		return time.Time{}, err
	}
	millis, err := strconv.ParseInt(slices.Min(first)[:listTimeDigits], 36, 64)
	return time.UnixMilli(millis), err
}
