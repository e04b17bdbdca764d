package store

import "context"

// ListSize is the number of entries in a list.
func (s *Store) ListSize(ctx context.Context, list string) (int64, error) {
	return s.Pool.ZCard(ctx, listKey(list)).Result()
}
