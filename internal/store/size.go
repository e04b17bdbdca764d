package store

import (
	"context"

	"github.com/redis/go-redis/v9"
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
