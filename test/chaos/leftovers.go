package chaos

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// lasting matches the keys that a deployment keeps when it has nothing to do,
// besides those of finished runs and archived tasks.
var lasting = regexp.MustCompile(`^(` + strings.Join([]string{
	`asynq:(queues|servers|workers)`,
	`asynq:(servers|workers):\{.*\}`,
	`asynq:\{.*\}:((processed|failed)(:[\d-]+)?|archived)`,
	`stride:(meta|link_key)`,
	`stride:\{.*\}:(current|dependencies|dependency:bank|ended|installation|processes|process:.*|stats:.*|published|queues|reaper|replicas|workflows|workflow:\w+|wake:.*)`,
	`stride:\{.*\}:list:(runs:(completed|rejected|cancelled)(:\w+)?|decided:.*)`,
}, "|") + `)$`)

var (
	runKey  = regexp.MustCompile(`^stride:\{.*\}:(?:run|events):([^~]+)`)
	taskKey = regexp.MustCompile(`^asynq:\{.*\}:t:(.*)`)
)

// leftovers returns the keys that should not be there once every run has ended.
func (l *Load) leftovers(ctx context.Context) []string {
	keys, err := l.Redis.Keys("*")
	if err != nil {
		return []string{err.Error()}
	}
	runs := make(map[string]*run, len(l.runs))
	for _, r := range l.runs {
		runs[r.id] = r
	}
	return slices.DeleteFunc(keys, func(key string) bool {
		if found := runKey.FindStringSubmatch(key); found != nil {
			return runs[found[1]] != nil
		}
		if found := taskKey.FindStringSubmatch(key); found != nil {
			// The task of a call that raised an incident is archived, for the monitor to show.
			id, _, _ := strings.Cut(found[1], ":")
			_, shelved := l.shelved.Load(found[1])
			return (shelved || runs[id] != nil && runs[id].skipped) && l.Redis.Client().HGet(ctx, key, "state").Val() == "archived"
		}
		if home, ok := strings.CutSuffix(key, "troubled"); ok { // a breaker stays open until a call probes it
			return l.Redis.Client().HGet(ctx, home+"dependency:bank", "state").Val() == "open"
		}
		return lasting.MatchString(key)
	})
}
