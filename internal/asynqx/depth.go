package asynqx

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"time"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/depth.lua
	depthSource string
	depthScript = redisx.NewScript(Library + depthSource)
)

// Depth counts the tasks of a queue, over all partitions.
type Depth struct {
	Queue                                       string
	Pending, Active, Scheduled, Retry, Archived int64
	Age                                         time.Duration // of the oldest pending task
	Paused                                      bool          // in some partition
}

// Depths returns that of each of Stride's queues, by name. It leaves out a
// partition whose slot is migrating.
func Depths(ctx context.Context, r *redisx.Redis) ([]Depth, error) {
	rows, err := redisx.Gather(r.WithQueues(), func(p *redisx.Partition) ([]any, error) {
		rows, err := depthScript.Try(ctx, p, r.Pool, nil).Slice()
		if redisx.HasErrorPrefix(err, "TRYAGAIN", "ASK ") {
			return nil, nil
		}
		return rows, err
	})
	byName := map[string]*Depth{}
	for row := range slices.Chunk(rows, 8) {
		name, n := row[0].(string), func(i int) int64 { return row[i].(int64) }
		if byName[name] == nil {
			byName[name] = &Depth{Queue: name}
		}
		d := byName[name]
		d.Pending, d.Active, d.Scheduled, d.Retry, d.Archived = d.Pending+n(1), d.Active+n(2), d.Scheduled+n(3), d.Retry+n(4), d.Archived+n(5)
		d.Age, d.Paused = max(d.Age, time.Duration(n(6))*time.Millisecond), d.Paused || n(7) == 1
	}
	depths := make([]Depth, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		depths = append(depths, *byName[name])
	}
	return depths, err
}
