package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step/wire"
)

var batchScript = script(asynqx.Library, "batch")

const (
	// batchesKey is a sorted set: running batches, by when their next runs are due.
	batchesKey = redisx.Prefix + "batches"
	// batchLease is how long a batch waits for a scheduler that has died with some of its runs.
	batchLease = 5 * time.Second
	keepBatch  = 7 * 24 * time.Hour
	// keepDraft is how long the runs of a batch that never began are kept.
	keepDraft     = time.Hour
	targetsPerSet = 1000
)

// batchKey is a hash: see batch.lua. It expires once the batch has ended.
func batchKey(id string) string { return redisx.Prefix + "batch:" + id }

// targetsKey is a hash: a number -> the Target in that place. It goes when its batch ends.
func targetsKey(token string) string { return redisx.Prefix + "batch_runs:" + token }

// Target is a run that a batch has selected, and the last of its events that the batch knows of.
type Target struct {
	Run     string
	Through int
}

// Batch is a batch as it is stored.
type Batch struct {
	ID       string
	Order    wire.Order
	Digest   string // of the order as it was asked for
	Started  time.Time
	Status   flow.BatchStatus
	Total    int
	Progress flow.BatchProgress

	targets string
}

// Token is the same for all of the batch's commits, so that a run takes only one.
func (b *Batch) Token() string { return "batch." + strings.TrimPrefix(b.targets, targetsKey("")) }

func (b *Batch) counted() int { return b.Progress.Done + b.Progress.Failed }

func batchKeys(id string) []string { return []string{batchesKey, batchKey(id)} }

// Batches keeps the commands that apply to many runs, and their progress.
type Batches struct {
	conn *Conn
}

func (s *Batches) batchArgs(ctx context.Context, operation, id string, args ...any) []any {
	return append([]any{operation, s.conn.Now(ctx).UnixMilli(), keepBatch.Milliseconds(), id}, args...)
}

// onBatchConfirmed is for what a caller is told has been done.
func (s *Batches) onBatchConfirmed(ctx context.Context, operation, id string, args ...any) (bool, error) {
	return s.conn.confirmed(ctx, batchScript, s.conn.Home(), batchKeys(id), s.batchArgs(ctx, operation, id, args...)...).Bool()
}

var batchTargetsScript = script(asynqx.Library, "batch_targets")

// BeginBatch stores a batch for schedulers to carry out, unless its ID is taken.
func (s *Batches) BeginBatch(ctx context.Context, b *Batch, targets []Target) error {
	order, err := jsonx.Marshal(&b.Order)
	if err != nil {
		return err
	}
	key, place := targetsKey(s.conn.Token()), 0
	for part := range slices.Chunk(targets, targetsPerSet) {
		fields := append(make([]any, 0, 1+2*len(part)), int(keepDraft.Seconds()))
		for _, t := range part {
			fields = append(fields, place, strconv.Itoa(t.Through)+" "+t.Run)
			place++
		}
		if err := batchTargetsScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{key}, fields...).Err(); err != nil {
			return err
		}
	}
	whole, err := s.onBatchConfirmed(ctx, "begin", b.ID, key, len(targets), order, b.Digest)
	if err == nil && !whole {
		err = fmt.Errorf("%w: Redis lost part of the batch, which has not begun", flow.ErrUnconfirmed)
	}
	return err
}

// ReadBatch returns a batch as it stands.
func (s *Batches) ReadBatch(ctx context.Context, id string) (*Batch, error) {
	fields, err := s.conn.Pool.HGetAll(ctx, batchKey(id)).Result()
	if err != nil {
		return nil, err
	} else if len(fields) == 0 {
		return nil, fmt.Errorf("batch %.200q %w", id, flow.ErrNotFound)
	}
	started, badStart := strconv.ParseInt(fields["started"], 10, 64)
	total, badTotal := strconv.Atoi(fields["total"])
	b := &Batch{
		ID: id, Digest: fields["digest"], Started: time.UnixMilli(started).UTC(),
		Status: flow.BatchStatus(fields["status"]), Total: total, targets: fields["runs"],
	}
	return b, errors.Join(badStart, badTotal, jsonx.Unmarshal([]byte(fields["order"]), &b.Order),
		jsonx.Unmarshal([]byte(cmp.Or(fields["progress"], "{}")), &b.Progress))
}

// RunningBatches returns their IDs.
func (s *Batches) RunningBatches(ctx context.Context) ([]string, error) {
	return s.conn.Pool.ZRange(ctx, batchesKey, 0, -1).Result()
}

// StopBatch keeps a batch from handing out more runs.
func (s *Batches) StopBatch(ctx context.Context, id string) error {
	_, err := s.onBatchConfirmed(ctx, "stop", id)
	return err
}

// TakeBatch leases the batch that has been due longest, if any is.
func (s *Batches) TakeBatch(ctx context.Context) (b *Batch, due time.Time, err error) {
	now := s.conn.Now(ctx)
	reply, err := batchScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{batchesKey}, "take", now.UnixMilli(), 0, now.Add(batchLease).UnixMilli()).StringSlice()
	if err != nil || len(reply) == 0 {
		return nil, due, err
	}
	millis, err := strconv.ParseFloat(reply[1], 64)
	if err == nil {
		b, err = s.ReadBatch(ctx, reply[0])
	}
	if errors.Is(err, flow.ErrNotFound) { // someone deleted it
		err = s.StopBatch(ctx, reply[0])
	}
	return b, time.UnixMilli(int64(millis)), err
}

// NextTargets returns up to limit runs that a batch has yet to count; none once it is stopped.
func (s *Batches) NextTargets(ctx context.Context, b *Batch, limit int) (targets []Target, err error) {
	places := make([]string, min(limit, b.Total-b.counted()))
	if len(places) == 0 {
		return nil, nil
	}
	for i := range places {
		places[i] = strconv.Itoa(b.counted() + i)
	}
	entries, err := s.conn.Pool.HMGet(ctx, b.targets, places...).Result()
	for _, entry := range entries {
		seq, run, _ := strings.Cut(text(entry), " ")
		if through, err := strconv.Atoi(seq); err == nil {
			targets = append(targets, Target{run, through})
		}
	}
	return targets, err
}

// CountBatch saves a batch's progress unless another scheduler has, and ends the lease.
func (s *Batches) CountBatch(ctx context.Context, b *Batch, progress flow.BatchProgress, due time.Time) error {
	data, err := jsonx.Marshal(&progress)
	if err != nil {
		return err
	}
	args := s.batchArgs(ctx, "count", b.ID, b.counted(), data, progress.Done+progress.Failed, due.UnixMilli())
	return batchScript.Run(ctx, s.conn.Home(), s.conn.Pool, batchKeys(b.ID), args...).Err()
}
