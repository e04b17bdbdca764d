package store

import (
	"cmp"
	"context"

	"github.com/stride/stride/internal/redisx"
)

var deleteScript = script("", "delete")

// revoke runs a script that takes access away, and returns once replicas have that.
// Unlike confirmed, it also writes while they are away: access must end at once on
// the master, and only the answer has to wait.
func (s *Conn) revoke(ctx context.Context, script *redisx.Script, keys []string, args ...any) error {
	home := s.Home()
	replicas, unconfirmed := s.replicasNeeded(ctx, home)
	return cmp.Or(script.Run(ctx, home, home.Confirming(replicas), keys, args...).Err(), unconfirmed)
}
