package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stride/stride/internal/redisx"
)

const checkRedisEvery = 500 * time.Millisecond

// checks halt a process while its Redis has lost its data, has been set to lose
// some, or cannot confirm a write.
type checks struct {
	mu     sync.Mutex
	onHalt func(error)
	// A client cannot be told that its Redis is a throwaway, so it objects only to
	// a risk that was not there when it connected.
	mayEvict  bool
	mayBeSole []bool // by partition: its master may have the only copy
}

func (s *Store) startChecks(ctx context.Context) error {
	masters, err := s.Health(ctx)
	if err != nil {
		return err
	}
	for _, h := range masters {
		s.checks.mayEvict = s.checks.mayEvict || h.Eviction() != ""
		s.checks.mayBeSole = append(s.checks.mayBeSole, !h.AOF || h.Replicas > 0)
	}
	go func() {
		for redisx.Sleep(s.open, checkRedisEvery) {
			s.CheckRedis(s.open)
		}
	}()
	return nil
}

// AcceptRisks lets the process go on when Redis is set to lose runs.
func (s *Store) AcceptRisks() {
	s.checks.mu.Lock()
	defer s.checks.mu.Unlock()
	s.checks.mayEvict, s.checks.mayBeSole = true, slices.Repeat([]bool{true}, len(s.Partitions))
}

// OnHalt has tell called with each new reason to take no work, and with nil when there is none left.
func (s *Store) OnHalt(tell func(error)) {
	s.checks.mu.Lock()
	defer s.checks.mu.Unlock()
	if s.checks.onHalt = tell; s.Halted() != nil {
		tell(s.Halted())
	}
}

// CheckRedis brings Halted up to date. If Redis does not answer, the last finding stands.
func (s *Store) CheckRedis(ctx context.Context) {
	loss, err := s.findLoss(ctx)
	reason := loss
	if loss == "" && err == nil {
		reason, err = s.findRisk(ctx)
	}
	switch {
	case reason != "":
		s.setHalt(&redisx.Halt{Reason: reason, DataLost: loss != ""})
	case err == nil:
		s.setHalt(nil)
	}
}

// checkData is for a write that would succeed on an empty Redis, and so cannot wait for the next check.
func (s *Store) checkData(ctx context.Context) error {
	loss, _ := s.findLoss(ctx) // the write has its own way with an outage
	if loss != "" {
		s.setHalt(&redisx.Halt{Reason: loss, DataLost: true})
	}
	return s.Halted()
}

func (s *Store) setHalt(h *redisx.Halt) {
	s.checks.mu.Lock()
	defer s.checks.mu.Unlock()
	before := s.Halted()
	s.SetHalt(h)
	after := s.Halted()
	same := before == nil && after == nil || before != nil && after != nil && before.Error() == after.Error()
	if !same && s.checks.onHalt != nil {
		s.checks.onHalt(after)
	}
}

func (s *Store) findRisk(ctx context.Context) (string, error) {
	masters, err := s.Health(ctx)
	for i, h := range masters {
		risk := s.checks.newRisk(i, h)
		if risk == "" && slices.Index(masters, h) == i {
			if risk, err = s.Partitions[i].WaitRefusal(ctx, h); err != nil {
				return "", err
			}
		}
		if risk != "" {
			return "Redis is not safe for runs: " + risk, nil
		}
	}
	return "", err
}

func (c *checks) newRisk(partition int, h *redisx.Health) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A failover can promote a replica that has neither a file nor replicas of its own.
	c.mayBeSole[partition] = c.mayBeSole[partition] || h.Replicas > 0 || h.Demoted()
	var eviction, noCopy string
	if !c.mayEvict {
		eviction = h.Eviction()
	}
	if !c.mayBeSole[partition] {
		noCopy = h.NoCopy()
	}
	return cmp.Or(eviction, noCopy)
}
