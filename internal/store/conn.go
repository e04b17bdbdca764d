package store

import (
	"context"
	"crypto/rand"
	"strconv"
	"sync/atomic"

	"github.com/stride/stride/internal/redisx"
)

// Conn is what the stores of one process share: its connections to Redis, its
// identity, and the means to have replicas confirm a write.
type Conn struct {
	*redisx.Redis
	// Installation is random, and fixed when Stride first uses a Redis.
	Installation string

	process     string
	tokens      atomic.Uint64
	replication poll[replication]
	open        context.Context // ends when the Store is closed
	close       context.CancelFunc
}

func dial(ctx context.Context, redisURL string) (*Conn, error) {
	r, err := redisx.Dial(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	s := &Conn{Redis: r, process: rand.Text()[:12]}
	s.open, s.close = context.WithCancel(context.Background())
	s.replication.open, s.replication.read = s.open, s.readReplication
	return s, nil
}

// Token returns a string that no other call in any process returns.
func (s *Conn) Token() string { return s.process + "." + strconv.FormatUint(s.tokens.Add(1), 36) }
