package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

var (
	publishScript     = script(asynqx.Library, "publish")
	makeCurrentScript = script(asynqx.Library, "make_current")
)

// Revision names one version of a definition. The digest keeps caches right
// when a restored backup hands out a version number again.
type Revision struct {
	Workflow string
	Version  int
	Digest   string
}

func (r Revision) value() string { return strconv.Itoa(r.Version) + " " + r.Digest }

func parseRevision(workflow, value string) (r Revision, err error) {
	version, digest, _ := strings.Cut(value, " ")
	r.Workflow, r.Digest = workflow, digest
	r.Version, err = strconv.Atoi(version)
	return r, err
}

// Definitions keeps published workflows and the ticks of their schedules.
type Definitions struct {
	conn   *Conn
	checks *Checks
}

// Publish saves a definition and makes it current. Every partition has its own
// record of what is current, so that a start can check it as it commits.
func (s *Definitions) Publish(ctx context.Context, g *graph.Graph) (Revision, error) {
	if err := s.checks.checkData(ctx); err != nil {
		return Revision{}, err
	}
	// Replicas have the source before any run can need it.
	version, err := s.conn.confirmed(ctx, publishScript, s.conn.Home(), []string{workflowKey(g.Name)}, g.Digest, g.Source).Int()
	if err != nil {
		return Revision{}, err
	}
	r := Revision{g.Name, version, step.ShortDigest(g)}
	var tick time.Time
	if g.Schedule != nil {
		tick = g.Schedule.Next(s.conn.Now(ctx))
	}
	makeCurrent := func(p *redisx.Partition, tick time.Time, number int64) *redis.Cmd {
		return s.conn.confirmed(ctx, makeCurrentScript, p, []string{currentKey(p), publishedKey(p), ticksKey(p), workflowsKey(p)}, g.Name, r.value(), tickScore(tick), number)
	}
	number, err := makeCurrent(s.conn.Home(), tick, 0).Int64()
	if err == nil {
		_, err = redisx.Gather(s.conn.Partitions[1:], func(p *redisx.Partition) ([]struct{}, error) {
			return nil, makeCurrent(p, time.Time{}, number).Err()
		})
	}
	return r, err
}

// Current returns the revision with which new runs of a workflow start.
func (s *Definitions) Current(ctx context.Context, workflow string) (Revision, error) {
	return s.CurrentIn(ctx, s.conn.Home(), workflow)
}

// CurrentIn is Current for the runs of one partition.
func (s *Definitions) CurrentIn(ctx context.Context, p *redisx.Partition, workflow string) (Revision, error) {
	value, err := s.conn.Shared.HGet(ctx, currentKey(p), workflow).Result()
	if errors.Is(err, redis.Nil) {
		return Revision{}, fmt.Errorf("workflow %.100q %w: publish it first", workflow, flow.ErrNotFound)
	} else if err != nil {
		return Revision{}, err
	}
	return parseRevision(workflow, value)
}

// Source returns a version of a definition as it was published.
func (s *Definitions) Source(ctx context.Context, workflow string, version int) ([]byte, error) {
	source, err := s.conn.Pool.HGet(ctx, workflowKey(workflow), "v"+strconv.Itoa(version)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, fmt.Errorf("version %d of workflow %.100q %w", version, workflow, flow.ErrNotFound)
	}
	return source, err
}

// Workflows returns the current revisions of the workflows after a name.
func (s *Definitions) Workflows(ctx context.Context, after string, limit int) ([]Revision, error) {
	names, err := s.conn.Pool.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: workflowsKey(s.conn.Home()), ByLex: true, Start: "(" + after, Stop: "+", Count: int64(limit),
	}).Result()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	values, err := s.conn.Pool.HMGet(ctx, currentKey(s.conn.Home()), names...).Result()
	if err != nil {
		return nil, err
	}
	revisions := make([]Revision, len(names))
	for i, name := range names {
		if revisions[i], err = parseRevision(name, text(values[i])); err != nil {
			return nil, err
		}
	}
	return revisions, nil
}

// LastVersion returns the highest version of a published workflow. None below it is missing.
func (s *Definitions) LastVersion(ctx context.Context, workflow string) (int, error) {
	return s.conn.Pool.HGet(ctx, workflowKey(workflow), "last").Int()
}
