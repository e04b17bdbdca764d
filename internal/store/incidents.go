package store

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

var incidentGroupsScript = script("", "incident_groups")

// No one call keeps Redis for long.
const (
	kindsPerCall     = 100
	incidentsPerCall = 1000
)

// Cause is the incidents of one cause at one node, in one partition.
type Cause struct {
	Oldest step.IncidentEntry
	Count  int
}

// incidentRange bounds the part of the list that can match a filter.
func incidentRange(f *flow.Filter) (from, to string) {
	var prefix string
	if f.Workflow != "" {
		prefix = f.Workflow + " "
		if f.Version != 0 {
			prefix += strconv.Itoa(f.Version) + " "
		}
	}
	prefix = listMember(step.Listing{ID: prefix})
	return "[" + prefix, "(" + prefix + "\xff"
}

// Causes counts a workflow's open incidents, or all, at a cost that grows only
// with the number of causes. Of one kind at one node a partition gives no more
// than most, and the last of those also counts the rest.
func (s *Lists) Causes(ctx context.Context, workflow string, most int) ([]Cause, error) {
	return redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) (causes []Cause, err error) {
		for from, to := incidentRange(&flow.Filter{Workflow: workflow}); from != ""; {
			reply, err := incidentGroupsScript.Run(ctx, p, s.conn.Pool, []string{listKey(p, step.Incidents)}, from, to, kindsPerCall, most).Slice()
			if err != nil {
				return nil, err
			}
			from = text(reply[0])
			for i := 1; i < len(reply); i += 2 {
				oldest, err := step.ParseIncidentEntry(text(reply[i])[listTimeDigits:])
				if err != nil {
					return nil, err
				}
				count, _ := reply[i+1].(int64)
				causes = append(causes, Cause{oldest, int(count)})
			}
		}
		return causes, nil
	})
}

// OpenIncidents returns those that match a filter.
func (s *Lists) OpenIncidents(ctx context.Context, f *flow.Filter) ([]step.IncidentEntry, error) {
	return redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) (entries []step.IncidentEntry, err error) {
		for from, to := incidentRange(f); ; {
			members, err := s.conn.Pool.ZRangeArgs(ctx, redis.ZRangeArgs{
				Key: listKey(p, step.Incidents), ByLex: true, Start: from, Stop: to, Count: incidentsPerCall,
			}).Result()
			if err != nil || len(members) == 0 {
				return entries, err
			}
			for _, member := range members {
				entry, err := step.ParseIncidentEntry(member[listTimeDigits:])
				if err != nil {
					return nil, err
				}
				if entry.Matches(f) {
					entries = append(entries, entry)
				}
			}
			from = "(" + members[len(members)-1]
		}
	})
}
