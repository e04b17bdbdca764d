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

// Checks halt a process while its Redis has lost its data, has been set to lose
// some, or cannot confirm a write.
type Checks struct {
	conn *Conn

	mu     sync.Mutex
	onHalt func(error)
	// A client cannot be told that its Redis is a throwaway, so it objects only to
	// a risk that was not there when it connected.
	mayEvict  bool
	mayBeSole []bool // by partition: its master may have the only copy
}

func (s *Checks) start(ctx context.Context) error {
	masters, err := s.conn.Health(ctx)
	if err != nil {
		return err
	}
	for _, h := range masters {
		s.mayEvict = s.mayEvict || h.Eviction() != ""
		s.mayBeSole = append(s.mayBeSole, !h.AOF || h.Replicas > 0)
	}
	go func() {
		for redisx.Sleep(s.conn.open, checkRedisEvery) {
			s.CheckRedis(s.conn.open)
		}
	}()
	return nil
}

// AcceptRisks lets the process go on when Redis is set to lose runs.
func (s *Checks) AcceptRisks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mayEvict, s.mayBeSole = true, slices.Repeat([]bool{true}, len(s.conn.Partitions))
}

// OnHalt has tell called with each new reason to take no work, and with nil when there is none left.
func (s *Checks) OnHalt(tell func(error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.onHalt = tell; s.conn.Halted() != nil {
		tell(s.conn.Halted())
	}
}

// CheckRedis brings Halted up to date. If Redis does not answer, the last finding stands.
func (s *Checks) CheckRedis(ctx context.Context) {
	loss, err := s.conn.findLoss(ctx)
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
func (s *Checks) checkData(ctx context.Context) error {
	loss, _ := s.conn.findLoss(ctx) // the write has its own way with an outage
	if loss != "" {
		s.setHalt(&redisx.Halt{Reason: loss, DataLost: true})
	}
	return s.conn.Halted()
}

func (s *Checks) setHalt(h *redisx.Halt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.conn.Halted()
	s.conn.SetHalt(h)
	after := s.conn.Halted()
	same := before == nil && after == nil || before != nil && after != nil && before.Error() == after.Error()
	if !same && s.onHalt != nil {
		s.onHalt(after)
	}
}

func (s *Checks) findRisk(ctx context.Context) (string, error) {
	masters, err := s.conn.Health(ctx)
	for i, h := range masters {
		risk := s.newRisk(i, h)
		if risk == "" && slices.Index(masters, h) == i {
			if risk, err = s.conn.Partitions[i].WaitRefusal(ctx, h); err != nil {
				return "", err
			}
		}
		if risk != "" {
			return "Redis is not safe for runs: " + risk, nil
		}
	}
	return "", err
}

func (s *Checks) newRisk(partition int, h *redisx.Health) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A failover can promote a replica that has neither a file nor replicas of its own.
	s.mayBeSole[partition] = s.mayBeSole[partition] || h.Replicas > 0 || h.Demoted()
	var eviction, noCopy string
	if !s.mayEvict {
		eviction = h.Eviction()
	}
	if !s.mayBeSole[partition] {
		noCopy = h.NoCopy()
	}
	return cmp.Or(eviction, noCopy)
}
