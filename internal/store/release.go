package store

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stride/stride/internal/redisx"
)

var (
	grantScript   = script(dependencyKeys, "dependency", "grant")
	offerScript   = script(dependencyKeys, "line", "offer")
	releaseScript = script(dependencyKeys, "line", "release")
)

// grant is the reply of grant.lua. A task is "<queue> <ID>".
type grant struct {
	wanted int
	pick   string
	urgent bool
	queues []any
	tasks  []any
}

// Release makes pending as many of a dependency's parked tasks as may go now.
// room is how many more of its calls this process, on these queues, would take.
// The tasks may be in any partition, and home decides for them all.
func (s *Dependencies) Release(ctx context.Context, name string, room int, queues []string) error {
	worker := []any{name, s.conn.process, room, strings.Join(queues, " ")}
	g, err := s.grant(ctx, name, worker)
	if err != nil || g.wanted == 0 {
		return err
	}
	offered, err := s.offer(ctx, name, &g)
	if err == nil && len(offered) > 0 {
		_, err = s.grant(ctx, name, append(worker, offered...))
	}
	return err
}

// grant asks home, and releases the tasks that it names.
func (s *Dependencies) grant(ctx context.Context, name string, args []any) (g grant, err error) {
	reply, err := grantScript.Run(ctx, s.conn.Home(), s.conn.Pool, nil, args...).Slice()
	if err != nil {
		return g, err
	}
	g = grant{wanted: int(reply[0].(int64)), pick: text(reply[1]), urgent: reply[2] == int64(1)}
	g.queues, _ = reply[3].([]any)
	g.tasks, _ = reply[4].([]any)
	gone, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]any, error) {
		tasks := slices.DeleteFunc(slices.Clone(g.tasks), func(task any) bool { return s.partitionOfTask(text(task)) != p })
		if len(tasks) == 0 {
			return nil, nil
		}
		return releaseScript.Run(ctx, p, s.conn.Pool, nil, append([]any{name, g.urgent}, tasks...)...).Slice()
	})
	if err == nil && len(gone) > 0 {
		err = s.conn.Pool.ZRem(ctx, releasedPrefix+name, gone...).Err()
	}
	return g, err
}

func (s *Dependencies) partitionOfTask(task string) *redisx.Partition {
	return s.conn.PartitionOf(task[strings.IndexByte(task, ' ')+1 : strings.LastIndexByte(task, ':')])
}

type offered struct {
	task  string
	since int64
}

// offer returns the tasks that home may choose from, in order.
func (s *Dependencies) offer(ctx context.Context, name string, g *grant) (tasks []any, err error) {
	each := min(g.wanted, 2*g.wanted/len(s.conn.Partitions)+1) // twice a partition's share
	found, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) (found []offered, err error) {
		reply, err := offerScript.Run(ctx, p, s.conn.Pool, nil, append([]any{name, each, g.pick}, g.queues...)...).Slice()
		for pair := range slices.Chunk(reply, 2) {
			found = append(found, offered{text(pair[0]), pair[1].(int64)})
		}
		return found, err
	})
	slices.SortFunc(found, func(a, b offered) int { return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.task, b.task)) })
	switch g.pick {
	case "newest":
		slices.Reverse(found)
	case "any":
		rand.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	}
	for _, o := range found {
		tasks = append(tasks, o.task)
	}
	return tasks, err
}
