package worker

import (
	"maps"
	"slices"

	"github.com/stride/stride/flow"
)

// offers is what the worker's heartbeat says that it can do.
func (cfg *Config) offers() flow.Process {
	actions := []string{"echo", "http", flow.NotifyAction}
	for _, handler := range cfg.Actions {
		actions = append(actions, handler.Name())
	}
	slices.Sort(actions)
	return flow.Process{
		Role: flow.Worker, Actions: actions, ThrowawayRedis: cfg.ThrowawayRedis,
		Endpoints: slices.Sorted(maps.Keys(cfg.Endpoints)), Channels: slices.Sorted(maps.Keys(cfg.Channels)),
	}
}
