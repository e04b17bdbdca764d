package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

var (
	readScript = script("", "snapshot", "read")
	listScript = script("", "list")
)

// Read returns a run's whole state, as it stood at one moment.
func (s *Store) Read(ctx context.Context, run string) (*step.State, error) {
	return s.read(ctx, run, Unsettled)
}

// read returns nil if the run is less settled than wanted. Then this process
// will be told when that may have changed.
func (s *Store) read(ctx context.Context, run string, want Settled) (*step.State, error) {
	reply, err := readScript.Run(ctx, s.Shared, []string{runKey(run)}, int(want), s.channel()).Slice()
	if err != nil {
		return nil, err
	}
	state, err := s.openSnapshot(ctx, run, reply[1:])
	switch {
	case err != nil || SettledOf(&state.Head) < want:
		return nil, err
	case reply[1] == "all":
		return state, nil
	}
	fields, err := s.Pool.HGetAll(ctx, runKey(run)).Result()
	if err != nil {
		return nil, err
	}
	records := make(map[string][]byte, len(fields))
	for name, value := range fields {
		records[name] = []byte(value)
	}
	return openRecords(run, records, nil)
}

// Part names a run, and the records that are wanted besides its head.
type Part struct {
	Run    string
	Fields []string
}

// ReadParts reads parts of many runs in one round trip. Records not asked for
// seem absent. A run that does not exist gives nil.
func (s *Store) ReadParts(ctx context.Context, parts []Part) ([]*step.State, error) {
	pipe := s.Pool.Pipeline()
	names, replies := make([][]string, len(parts)), make([]*redis.SliceCmd, len(parts))
	for i, part := range parts {
		names[i] = append([]string{step.HeadField}, part.Fields...)
		replies[i] = pipe.HMGet(ctx, runKey(part.Run), names[i]...)
	}
	_, err := pipe.Exec(ctx)
	states := make([]*step.State, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		records := map[string][]byte{}
		for j, value := range replies[i].Val() {
			records[names[i][j]] = record(value)
		}
		if records[step.HeadField] != nil {
			states[i], err = openRecords(parts[i].Run, records, nil)
		}
	}
	return states, err
}

// Events returns up to limit of a run's events that follow a seq.
func (s *Store) Events(ctx context.Context, run string, after, limit int) ([]flow.Event, error) {
	pipe := s.Pool.Pipeline()
	exists := pipe.Exists(ctx, runKey(run))
	entries := pipe.LRange(ctx, eventsKey(run), int64(after), int64(after+limit-1))
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	if exists.Val() == 0 {
		return nil, noRun(run)
	}
	events := make([]flow.Event, len(entries.Val()))
	for i, entry := range entries.Val() {
		if err := jsonx.Unmarshal([]byte(entry), &events[i]); err != nil {
			return nil, fmt.Errorf("event %d of run %q: %w", after+i+1, run, err)
		}
	}
	return events, nil
}

// List merges lists, newest first, and returns one page of their IDs.
func (s *Store) List(ctx context.Context, lists []string, cursor string, limit int) (page flow.Page[string], err error) {
	from := "+"
	if cursor != "" {
		member, err := base64.RawURLEncoding.DecodeString(cursor)
		if err != nil || len(member) <= listTimeDigits {
			return page, fmt.Errorf("%w cursor: pass the `next` of the page before", flow.ErrInvalid)
		}
		from = "(" + string(member)
	}
	keys := make([]string, len(lists))
	for i, list := range lists {
		keys[i] = listKey(list)
	}
	members, err := listScript.Run(ctx, s.Pool, keys, from, limit+1).StringSlice()
	if err != nil {
		return page, err
	}
	slices.Sort(members)
	slices.Reverse(members)
	if members = slices.Compact(members); len(members) > limit {
		members = members[:limit]
		page.Next = base64.RawURLEncoding.EncodeToString([]byte(members[limit-1]))
	}
	for _, member := range members {
		page.Items = append(page.Items, member[listTimeDigits:])
	}
	return page, nil
}
