package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

const timedRuns = 100

// Timing says where the time went in a workflow's 100 newest completed runs. It
// reads the first MaxLimit events of each, and leaves out forks.
func (c *Client) Timing(ctx context.Context, workflow string) (flow.Timing, error) {
	timing := flow.Timing{Items: []flow.NodeTiming{}}
	current, _, err := c.Workflow(ctx, workflow, 0)
	if err != nil {
		return timing, err
	}
	runs, err := c.Runs(ctx, RunFilter{Workflow: workflow, Status: flow.Completed, Paging: Paging{Limit: timedRuns}})
	if err != nil {
		return timing, err
	}
	visits := visitTimes{}
	for _, run := range runs.Items {
		history, err := c.Events(ctx, run.ID, Paging{})
		if run.ForkOf != "" || errors.Is(err, flow.ErrNotFound) { // a retention may have just taken it
			continue
		} else if err != nil {
			return timing, err
		}
		visits.add(history.Items)
		timing.Runs++
	}
	for name, times := range visits {
		item := summarise(name, times)
		if node := graph.Of(current).Node(name); node != nil {
			item.Type = string(node.Type)
		}
		timing.Items = append(timing.Items, item)
	}
	slices.SortFunc(timing.Items, func(a, b flow.NodeTiming) int {
		return cmp.Or(cmp.Compare(b.TotalSeconds, a.TotalSeconds), cmp.Compare(a.Node, b.Node))
	})
	return timing, nil
}

// visitTimes holds, by node, how long each finished visit took.
type visitTimes map[string][]time.Duration

func (v visitTimes) add(history []flow.Event) {
	open := map[int]*flow.Event{} // by branch
	for i := range history {
		e := &history[i]
		began := open[e.Branch]
		switch within := began != nil && began.Node == e.Node; {
		case e.Type == flow.NodeStarted && !within:
			open[e.Branch] = e
		case within && (e.Type == flow.NodeCompleted || e.Type == flow.NodeSkipped || e.To != ""):
			v[e.Node] = append(v[e.Node], e.At.Sub(began.At))
			delete(open, e.Branch)
		case e.Type == flow.NodeCancelled || e.Type == flow.RunReturned:
			delete(open, e.Branch)
		}
	}
}

func summarise(node string, times []time.Duration) flow.NodeTiming {
	slices.Sort(times)
	percentile := func(p int) float64 { return times[(len(times)*p+99)/100-1].Seconds() }
	var millis int64 // a sum of long waits would overflow a Duration
	for _, took := range times {
		millis += took.Milliseconds()
	}
	return flow.NodeTiming{Node: node, Count: len(times), TotalSeconds: float64(millis) / 1000, P50Seconds: percentile(50), P95Seconds: percentile(95)}
}
