package worker

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/tasks"
)

// limits has an entry for each dependency that the configuration names.
func (cfg *Config) limits() (map[string]tasks.Limit, error) {
	limits := map[string]tasks.Limit{}
	for _, action := range cfg.Actions {
		limits[action.Name()] = tasks.Limit{}
	}
	for name, channel := range cfg.Channels {
		limits[notify.Dependency(name)] = channel.Limit
	}
	for name, endpoint := range cfg.Endpoints {
		limits[name] = endpoint.Limit
	}
	known := slices.Sorted(maps.Keys(limits))
	for name, limit := range cfg.Limits {
		if err := checkLimitName(name, known); err != nil {
			return nil, err
		}
		if other := limits[name]; other != (tasks.Limit{}) && other != limit {
			return nil, fmt.Errorf("dependency %q has one limit of its own, and another in Limits", name)
		}
		limits[name] = limit
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if err := named.Limit(limits[name]).Check(); err != nil {
			return nil, fmt.Errorf("the limit of %q: %w", name, err)
		}
	}
	return limits, nil
}

// checkLimitName refuses a name that would limit nothing. An unknown one may be a node's breaker.
func checkLimitName(name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	if name == "http" || name == flow.NotifyAction {
		return fmt.Errorf("the limit of %q: that action is limited by endpoint or channel, so name one of those", name)
	}
	for _, other := range known {
		if named.Same(name, other) {
			return fmt.Errorf("the limit of %q: the dependency is spelled %q", name, other)
		}
	}
	return nil
}
