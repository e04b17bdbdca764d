package asynqx

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/scatter.lua
	scatterSource string
	scatterScript = redisx.NewScript(Library + scatterSource)
)

const (
	// routingKeys is so many that no proxy has them all on one shard by chance.
	routingKeys = 32
	// routingSeconds ends the keys of a process that dies while it probes.
	routingSeconds = 10
	// routingTries tells a proxy from a failover between the write and the read.
	routingTries = 3
)

// ProbeRouting refuses a Redis on which a plain command does not find the keys that a
// script wrote. A sharding proxy sends a script to one shard, whatever keys it reaches.
func ProbeRouting(ctx context.Context, r *redisx.Redis) error {
	const advice = "use one server, Sentinel or Redis Cluster, with no sharding proxy before it"
	id, keys := rand.Text(), make([]string, routingKeys)
	for i := range keys { // each as of a queue of its own
		keys[i] = fmt.Sprintf("asynq:{%s}:%s", r.Home().AsynqName(fmt.Sprint("stride.probe", i)), id)
	}
	for try := 1; ; try++ {
		switch found, err := scatterAndDelete(ctx, r, keys); {
		case redisx.IsRefusal(err):
			return fmt.Errorf("the Redis at %s refused a script like Stride's, which reach keys that they do not declare (%w): check its user's rights, and %s", r.Addr(), err, advice)
		case err != nil || found == len(keys):
			return err
		case try == routingTries:
			return fmt.Errorf("the Redis at %s found only %d of the %d keys that a script had just written: %s", r.Addr(), found, len(keys), advice)
		}
		redisx.Sleep(ctx, redisx.ErrorPause)
	}
}

func scatterAndDelete(ctx context.Context, r *redisx.Redis, keys []string) (found int, err error) {
	args, pipe := []any{routingSeconds}, r.Pool.Pipeline()
	deleted := make([]func() int64, len(keys))
	for i, key := range keys {
		args, deleted[i] = append(args, key), pipe.Del(ctx, key).Val
	}
	if err := scatterScript.Run(ctx, r.Home(), r.Pool, nil, args...).Err(); err != nil {
		return 0, err
	}
	_, err = pipe.Exec(ctx)
	for _, count := range deleted {
		found += int(count())
	}
	return found, err
}
