package store

import (
	"context"
	"sync"

	"github.com/stride/stride/internal/queue"
)

var confirmClaimsScript = script(queue.Library, "confirm_claims")

// claimLine has a partition's claims confirmed: one batch at a time, and the next
// takes all that came meanwhile.
type claimLine struct {
	sending sync.Mutex

	mu      sync.Mutex
	filling *claimBatch
}

type claimBatch struct {
	claims []any
	sent   sync.Once
	stand  []bool
	err    error
}

// ConfirmClaim returns once replicas have a claim, and so all that led to it. A
// failover could otherwise undo the approval behind a call that has been made. It
// gives ErrStale if the claim no longer stands.
func (s *Store) ConfirmClaim(ctx context.Context, c *Claim) error {
	p := s.PartitionOf(c.Run)
	conn, err := s.confirming(ctx, p)
	if conn == nil {
		return err
	}
	line := &s.claims[p.Index]
	line.mu.Lock()
	if line.filling == nil {
		line.filling = &claimBatch{}
	}
	batch, place := line.filling, len(line.filling.claims)/3
	batch.claims = append(batch.claims, tasksKey(p, c.Run), taskField(c.TaskID), c.holder)
	line.mu.Unlock()

	batch.sent.Do(func() {
		line.sending.Lock()
		defer line.sending.Unlock()
		line.mu.Lock()
		line.filling = nil
		line.mu.Unlock()
		batch.stand, batch.err = confirmClaimsScript.Run(s.open, p, conn, nil, batch.claims...).BoolSlice()
		if batch.err == nil {
			batch.err = conn.Err
		}
	})
	if batch.stand != nil && !batch.stand[place] {
		return ErrStale
	}
	return batch.err
}
