package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

var listScript = script("", "list")

// Lists reads the indexes that commits keep, such as those of runs and incidents.
type Lists struct {
	conn    *Conn
	archive *Archive
}

// ListSize is the number of entries in a list.
func (s *Lists) ListSize(ctx context.Context, list string) (size int64, err error) {
	replies, err := s.conn.Pool.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, p := range s.conn.Partitions {
			pipe.ZCard(ctx, listKey(p, list))
		}
		return nil
	})
	for _, reply := range replies {
		size += reply.(*redis.IntCmd).Val()
	}
	return size, err
}

// Oldest returns the time of a list's oldest entry, or the zero time if it is empty.
func (s *Lists) Oldest(ctx context.Context, list string) (time.Time, error) {
	first, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]string, error) {
		return s.conn.Shared.ZRange(ctx, listKey(p, list), 0, 0).Result()
	})
	if err != nil || len(first) == 0 {
		return time.Time{}, err
	}
	millis, err := strconv.ParseInt(slices.Min(first)[:listTimeDigits], 36, 64)
	return time.UnixMilli(millis), err
}

// List merges lists, newest first, and returns one page of their IDs. It reads
// Redis before the archive, so it finds a run that moves meanwhile at least once.
func (s *Lists) List(ctx context.Context, lists []string, cursor string, limit int) (page flow.Page[string], err error) {
	from := "+"
	before, err := base64.RawURLEncoding.DecodeString(cursor)
	if cursor != "" {
		if err != nil || len(before) <= listTimeDigits {
			return page, fmt.Errorf("%w cursor: pass the `next` of the page before", flow.ErrInvalid)
		}
		from = "(" + string(before)
	}
	members, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]string, error) {
		keys := make([]string, len(lists))
		for i, list := range lists {
			keys[i] = listKey(p, list)
		}
		return listScript.Run(ctx, p, s.conn.Pool, keys, from, limit+1).StringSlice()
	})
	if err != nil {
		return page, err
	}
	archived, err := s.archive.archivedMembers(ctx, lists, string(before), limit+1)
	if err != nil {
		return page, err
	}
	members = append(members, archived...)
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

const listTimeDigits = 9

// listMember sorts by time and then by ID, which makes it its own cursor.
func listMember(l step.Listing) string { return string(appendMember(nil, l)) }

func appendMember(out []byte, l step.Listing) []byte {
	var digits [16]byte
	at := strconv.AppendInt(digits[:0], l.At, 36)
	out = append(out, "000000000"[min(len(at), listTimeDigits):]...)
	return append(append(out, at...), l.ID...)
}
