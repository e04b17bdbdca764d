package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// maxCauses is the most causes of one kind that a node is shown with. More than
// that are taken for one cause with bare words for values, such as names.
const maxCauses = 10

// IncidentGroups returns a stretch of the groups, largest first, and whether more follow.
func (e *Engine) IncidentGroups(ctx context.Context, workflow string, offset, limit int) (groups []flow.IncidentGroup, more bool, err error) {
	causes, err := e.Store.Lists.Causes(ctx, workflow, maxCauses+1)
	if err != nil {
		return nil, false, err
	}
	causes = mergeCauses(foldKinds(mergeCauses(causes)))
	slices.SortFunc(causes, func(a, b store.Cause) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Oldest.Since, b.Oldest.Since), strings.Compare(a.Oldest.String(), b.Oldest.String()))
	})
	causes = causes[min(offset, len(causes)):]
	groups, err = e.describeCauses(ctx, causes[:min(limit, len(causes))])
	return groups, len(causes) > limit, err
}

func groupOf(e *step.IncidentEntry, cause string) flow.IncidentGroup {
	return flow.IncidentGroup{Workflow: e.Workflow, Version: e.Version, Node: e.Node, Cause: cause}
}

// mergeCauses adds up those that are the same.
func mergeCauses(causes []store.Cause) []store.Cause {
	merged := map[flow.IncidentGroup]store.Cause{}
	for _, c := range causes {
		group := groupOf(&c.Oldest, c.Oldest.Cause)
		if other, seen := merged[group]; seen {
			if c.Count += other.Count; other.Oldest.Since < c.Oldest.Since {
				c.Oldest = other.Oldest
			}
		}
		merged[group] = c
	}
	return slices.Collect(maps.Values(merged))
}

// foldKinds drops the digests where a kind has too many.
func foldKinds(causes []store.Cause) []store.Cause {
	counts := map[flow.IncidentGroup]int{}
	for _, c := range causes {
		counts[groupOf(&c.Oldest, c.Oldest.Kind())]++
	}
	for i := range causes {
		if entry := &causes[i].Oldest; counts[groupOf(entry, entry.Kind())] > maxCauses {
			entry.Cause = entry.Kind()
		}
	}
	return causes
}

func (e *Engine) describeCauses(ctx context.Context, causes []store.Cause) ([]flow.IncidentGroup, error) {
	parts := make([]store.Part, len(causes))
	for i, c := range causes {
		parts[i] = store.Part{Run: c.Oldest.Run, Fields: []string{step.PathField(c.Oldest.Path)}}
	}
	states, err := e.Store.Runs.ReadParts(ctx, parts)
	groups := make([]flow.IncidentGroup, len(causes))
	for i := 0; i < len(causes) && err == nil; i++ {
		oldest, g := &causes[i].Oldest, &groups[i]
		*g = groupOf(oldest, oldest.Cause)
		g.Count, g.Run, g.Since = causes[i].Count, oldest.Run, time.UnixMilli(oldest.Since).UTC()
		if states[i] != nil {
			g.Message, err = states[i].IncidentMessage(oldest)
		}
	}
	return groups, err
}
