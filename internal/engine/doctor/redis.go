package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
)

// tightShare is how full Redis may be without a warning.
const tightShare = 0.6

func (r *report) examineRedis(ctx context.Context, all *redisx.Redis, throwaway bool) error {
	masters, err := all.Health(ctx)
	if err != nil {
		return err
	}
	for i, h := range masters {
		if slices.Index(masters, h) < i { // partitions share masters
			continue
		}
		if throwaway && len(h.Risks()) > 0 {
			r.noteThrowaway(h)
			continue
		}
		master, err := all.Partitions[i].Master(ctx)
		if err != nil {
			return err
		}
		refusal, err := all.Partitions[i].WaitRefusal(ctx, h)
		if err != nil {
			return err
		}
		r.run("redis", func() string { return r.checkRisks(h, refusal) })
		if h.AOF {
			r.run("fsync", func() string { return r.checkFsync(ctx, master, h) })
			r.run("crashes", func() string { return r.checkTornWrites(ctx, master, h) })
		}
		r.run("replicas", func() string { return r.checkReplicas(h) })
		r.run("memory", func() string { return r.checkMemory(h) })
	}
	return nil
}

// noteThrowaway takes the place of the checks that such a Redis is known to fail.
func (r *report) noteThrowaway(h *redisx.Health) {
	r.check = "redis"
	r.add(flow.LevelWarn, "for runs that last, use `stride dev`, or a Redis that needs no --throwaway-redis",
		"%s is a throwaway Redis: fine for trying things out, but runs will not be kept", h.Addr)
	if h.MaxMemory > 0 {
		r.run("memory", func() string { return r.checkMemory(h) })
	}
}

func (r *report) checkRisks(h *redisx.Health, waitRefusal string) string {
	if cause, fix, refused := strings.Cut(waitRefusal, ": "); refused {
		r.add(flow.LevelFail, fix, "%s cannot be used: %s", h.Addr, cause)
	}
	for _, risk := range h.Risks() {
		cause, fix, _ := strings.Cut(risk, ": ")
		r.add(flow.LevelFail, fix, "%s would lose runs: %s", h.Addr, cause)
	}
	if h.Evicted > 0 { // no failure: the count outlasts the harm, and may be from before Stride
		r.add(flow.LevelWarn, "restore a backup from before that, or accept the loss as docs/operations.md says; CONFIG RESETSTAT then ends this warning",
			"%s has evicted %s, so runs, histories, workflows or tokens may be gone", h.Addr, count(h.Evicted, "key"))
	}
	return fmt.Sprintf("%s is version %s, and evicts nothing", h.Addr, h.Version)
}

func (r *report) checkFsync(ctx context.Context, master *redis.Client, h *redisx.Health) string {
	const setting, fix = "appendfsync", "set `appendfsync always`, or add a replica"
	settings, err := master.ConfigGet(ctx, setting).Result()
	switch policy := settings[setting]; {
	case policy == "always":
		return h.Addr + " syncs every write to disk"
	case h.Replicas > 0:
	case err != nil || policy == "":
		r.add(flow.LevelWarn, "see that it is `always`, or let Stride's user run CONFIG GET", "%s does not tell its appendfsync", h.Addr)
	case policy == "everysec":
		r.add(flow.LevelWarn, fix, "%s syncs once a second: a crash of its machine can lose the last second or two of starts and decisions", h.Addr)
	default:
		r.add(flow.LevelWarn, fix, "%s leaves syncing to the system: a crash of its machine can lose half a minute of starts and decisions", h.Addr)
	}
	return "a replica of " + h.Addr + " confirms starts, decisions and signals"
}

func (r *report) checkTornWrites(ctx context.Context, master *redis.Client, h *redisx.Health) string {
	const setting = "aof-load-truncated"
	settings, _ := master.ConfigGet(ctx, setting).Result() // a refusal leaves it unknown
	switch loads := settings[setting]; {
	case loads == "no":
		return h.Addr + " never loads half a commit"
	case loads == "yes":
		r.add(flow.LevelWarn, "set `aof-load-truncated no`, and start Redis through deploy/compose/redis.sh, which mends a torn file",
			"%s loads a torn append-only file: two crashes in a row can leave half a commit", h.Addr)
	case h.Replicas == 0:
		r.add(flow.LevelWarn, "see that it is `no`, or let Stride's user run CONFIG GET", "%s does not tell its aof-load-truncated", h.Addr)
	}
	return h.Addr + " does not tell its aof-load-truncated, but has a replica to take over after a crash"
}

func (r *report) checkReplicas(h *redisx.Health) string {
	if h.Replicas == 0 {
		r.add(flow.LevelWarn, "for production, add one with Sentinel or a cluster", "%s has no replica in step: while it is down, nothing runs", h.Addr)
	}
	return fmt.Sprintf("%s has %s in step", h.Addr, count(h.Replicas, "replica"))
}

func (r *report) checkMemory(h *redisx.Health) string {
	const fix = "raise `maxmemory`, or let finished runs leave Redis with STRIDE_ARCHIVE_URL or STRIDE_RETENTION"
	if h.MaxMemory == 0 {
		r.add(flow.LevelWarn, "set `maxmemory`", "%s does not tell how much memory it has, so new runs are not refused before it fills", h.Addr)
		return ""
	}
	use := fmt.Sprintf("%s uses %d of %d MiB", h.Addr, h.UsedMemory>>20, h.MaxMemory>>20)
	switch share := float64(h.UsedMemory) / float64(h.MaxMemory); {
	case share >= store.MemoryShare:
		r.add(flow.LevelFail, fix, "%s, so new runs are refused", use)
	case share >= tightShare:
		r.add(flow.LevelWarn, fix, "%s, and new runs will be refused at %.0f%%", use, 100*store.MemoryShare)
	}
	return use
}
