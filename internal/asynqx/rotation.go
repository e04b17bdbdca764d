package asynqx

import (
	"maps"
	"slices"
)

// rotation shares a server among its queues by weight. Each fetch moves a queue
// back in line by its tasks over its weight.
type rotation struct {
	names   []string
	weights map[string]int
	place   map[string]float64
	empty   map[string]bool // since the last wait or the last full fetch
}

func newRotation(weights map[string]int) *rotation {
	return &rotation{names: slices.Sorted(maps.Keys(weights)), weights: weights, place: map[string]float64{}, empty: map[string]bool{}}
}

// next returns the queue to try, and whether to wait for a wake-up first.
func (r *rotation) next() (queue string, wait bool) {
	if wait = len(r.empty) == len(r.names); wait {
		clear(r.empty)
	}
	for _, name := range r.names {
		if !r.empty[name] && (queue == "" || r.place[name] < r.place[queue]) {
			queue = name
		}
	}
	// A queue saves up no turns while it is empty.
	for name := range r.empty {
		r.place[name] = max(r.place[name], r.place[queue])
	}
	return queue, wait
}

func (r *rotation) report(queue string, tasks int, emptied bool) {
	r.place[queue] += float64(tasks) / float64(r.weights[queue])
	if emptied {
		r.empty[queue] = true
	} else {
		clear(r.empty)
	}
}
