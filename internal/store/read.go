package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

var (
	readScript   = script("", "snapshot", "enlist", "read")
	followScript = script("", "enlist", "follow")
)

// Read returns a run's whole state, as it stood at one moment, from Redis or else
// from the archive.
func (s *Runs) Read(ctx context.Context, run string) (*step.State, error) {
	state, _, err := s.read(ctx, run, Unsettled)
	return state, err
}

// read returns only its seq if the run is less settled than wanted. Then this
// process will be told when that may have changed.
func (s *Runs) read(ctx context.Context, run string, want Settled) (state *step.State, seq int, err error) {
	p := s.conn.PartitionOf(run)
	reply, err := readScript.Run(ctx, p, s.conn.Shared, []string{runKey(p, run)}, int(want), s.conn.channel()).Slice()
	switch {
	case err != nil:
		return nil, 0, err
	case reply[0] == "later":
		seq, err = strconv.Atoi(text(reply[1]))
		return nil, seq, err
	case reply[0] == "ok":
		state, err = s.openSnapshot(ctx, run, reply[1])
	default:
		state, err = s.readLarge(ctx, run)
	}
	if errors.Is(err, flow.ErrNotFound) {
		state, err = s.archive.ReadArchived(ctx, run)
	}
	return state, 0, err
}

func (s *Runs) readLarge(ctx context.Context, run string) (*step.State, error) {
	fields, err := s.conn.Pool.HGetAll(ctx, runKey(s.conn.PartitionOf(run), run)).Result()
	if err != nil {
		return nil, err
	}
	return openFields(run, fields)
}

func openFields(run string, fields map[string]string) (*step.State, error) {
	records := make(map[string][]byte, len(fields))
	for name, value := range fields {
		if isRecord(name) {
			records[name] = []byte(value)
		}
	}
	return openRecords(run, fields[step.HeadField], records, nil)
}

// View is the run as users see it, with only those children that exist.
func (s *Runs) View(ctx context.Context, state *step.State) (flow.Run, error) {
	run, err := state.Run()
	if err != nil || len(run.Children) == 0 {
		return run, err
	}
	pipe := s.conn.Pool.Pipeline()
	p := s.conn.PartitionOf(run.ID)
	exists, archived := map[string]*redis.IntCmd{}, map[string]*redis.BoolCmd{}
	for _, child := range run.Children {
		exists[child] = pipe.Exists(ctx, runKey(p, child))
		archived[child] = pipe.HExists(ctx, markersKey(p, child), child)
	}
	_, err = pipe.Exec(ctx)
	run.Children = slices.DeleteFunc(run.Children, func(child string) bool { return exists[child].Val() == 0 && !archived[child].Val() })
	return run, err
}

// Part names a run, and the records that are wanted besides its head.
type Part struct {
	Run    string
	Fields []string
}

// ReadParts reads parts of many runs in one round trip. Records not asked for
// may seem absent. A run that is not in Redis gives nil.
func (s *Runs) ReadParts(ctx context.Context, parts []Part) ([]*step.State, error) {
	pipe := s.conn.Pool.Pipeline()
	replies := make([]*redis.SliceCmd, len(parts))
	for i, part := range parts {
		replies[i] = pipe.HMGet(ctx, runKey(s.conn.PartitionOf(part.Run), part.Run), append([]string{step.HeadField}, part.Fields...)...)
	}
	_, err := pipe.Exec(ctx)
	states := make([]*step.State, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		values, records := replies[i].Val(), map[string][]byte{}
		for j, field := range parts[i].Fields {
			records[field] = record(values[1+j])
		}
		if values[0] != nil {
			states[i], err = openRecords(parts[i].Run, text(values[0]), records, nil)
		}
	}
	return states, err
}

// Events returns up to limit of a run's events that follow a seq.
func (s *Runs) Events(ctx context.Context, run string, after, limit int) ([]flow.Event, error) {
	events, _, err := s.events(ctx, run, after, limit, "")
	return events, err
}

// events has the run's next commit tell a channel, if there are none yet.
func (s *Runs) events(ctx context.Context, run string, after, limit int, channel string) (events []flow.Event, ended bool, err error) {
	p := s.conn.PartitionOf(run)
	reply, err := followScript.Run(ctx, p, s.conn.Pool, []string{runKey(p, run), eventsKey(p, run), tasksKey(p, run)}, after, after+limit-1, channel).Slice()
	var entries []string
	switch {
	case errors.Is(err, redis.Nil):
		ended = true
		entries, err = s.archive.archivedEvents(ctx, run, after, limit)
	case err == nil:
		ended = reply[0] == strconv.Itoa(int(Ended))
		entries = texts(reply[1])
	}
	if err != nil {
		return nil, false, err
	}
	events = make([]flow.Event, len(entries))
	for i, entry := range entries {
		if err := decodeEvent(entry, after+i+1, &events[i]); err != nil {
			return nil, false, fmt.Errorf("event %d of run %q: %w", after+i+1, run, err)
		}
	}
	return events, ended, nil
}

// texts is a list of strings in a reply.
func texts(reply any) []string {
	list, _ := reply.([]any)
	all := make([]string, len(list))
	for i := range list {
		all[i] = text(list[i])
	}
	return all
}
