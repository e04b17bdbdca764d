package store

import "context"

// LastVersion returns the highest version of a published workflow. None below it is missing.
func (s *Store) LastVersion(ctx context.Context, workflow string) (int, error) {
	return s.Pool.HGet(ctx, workflowKey(workflow), "last").Int()
}
