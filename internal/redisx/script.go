package redisx

import (
	"context"
	_ "embed"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Library is the Lua with which a script begins.
//
//go:embed lua/library.lua
var Library string

// AnyPartition stands, in the text of a Script, for the one that it runs on.
var AnyPartition = &Partition{Prefix: "<prefix>", tag: "<tag>"}

// Script is Lua that works on one partition at a time.
type Script struct {
	source   string
	variants [2 + clusterPartitions]atomic.Pointer[variant]
}

type variant struct{ source, hash string }

// NewScript returns a script.
func NewScript(source string) *Script { return &Script{source: source} }

// Conn is what sends a script: Redis.Shared, Redis.Pool or what Confirming returns.
type Conn interface {
	Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd
	EvalSha(ctx context.Context, hash string, keys []string, args ...any) *redis.Cmd
}

// longestMove is how long a call waits for a slot that is changing hands.
const longestMove = 10 * time.Second

// Run runs the script. On a cluster, KEYS has two more entries than keys.
func (s *Script) Run(ctx context.Context, p *Partition, c Conn, keys []string, args ...any) *redis.Cmd {
	reply := s.Try(ctx, p, c, keys, args...)
	if !moving(reply.Err()) {
		return reply
	}
	pauses := NewBackOff(5*time.Millisecond, 200*time.Millisecond)
	for began := time.Now(); moving(reply.Err()) && time.Since(began) < longestMove && Sleep(ctx, pauses.NextBackOff()); {
		reply = s.Try(ctx, p, c, keys, args...)
	}
	return reply
}

// Try is Run for a caller that other partitions wait for.
func (s *Script) Try(ctx context.Context, p *Partition, c Conn, keys []string, args ...any) *redis.Cmd {
	if err := p.redis.DataLost(); err != nil {
		return redis.NewCmdResult(nil, err)
	}
	v, keys := s.on(p), p.fenced(keys)
	reply := c.EvalSha(ctx, v.hash, keys, args...)
	if HasErrorPrefix(reply.Err(), "NOSCRIPT") {
		reply = c.Eval(ctx, v.source, keys, args...)
	}
	if err := reply.Err(); err != nil && Transient(err) {
		p.FindMaster(ctx)
	}
	return reply
}

func (s *Script) on(p *Partition) *variant {
	v := s.variants[p.variant].Load()
	if v == nil {
		source := strings.NewReplacer(AnyPartition.Prefix, p.Prefix, AnyPartition.tag, p.tag).Replace(s.source)
		v = &variant{source, redis.NewScript(source).Hash()}
		s.variants[p.variant].Store(v)
	}
	return v
}

// fenced adds two keys that never exist. They route the script, and make both
// servers refuse it for as long as its slot is migrating. Otherwise it could
// write some keys, and then fail at one that has moved.
func (p *Partition) fenced(keys []string) []string {
	if p.redis.cluster == nil {
		return keys
	}
	return slices.Concat(keys, []string{p.Prefix, p.Prefix + "fence"})
}
