package cli

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/engine/doctor"
)

const doctorPatience = 30 * time.Second

type doctorCommand struct {
	RedisURL string `env:"STRIDE_REDIS_URL" placeholder:"URL" help:"Examine this Redis directly, which needs no scheduler and no token."`
}

type diagnosis struct {
	Items []flow.Finding `json:"items"`
}

func (c *doctorCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	logging.Disable() // go-redis would print each failed dial
	findings, err := c.examine(ctx, api)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, f := range findings {
		if rows = append(rows, []string{strings.ToUpper(string(f.Level)), f.Check, f.Message}); f.Fix != "" {
			rows = append(rows, []string{"", "", "Fix: " + f.Fix})
		}
	}
	t.table("", rows...)
	if err := emitValue(t, diagnosis{findings}); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, func(f flow.Finding) bool { return f.Level == flow.LevelFail }) {
		return errors.New("a check failed")
	}
	return nil
}

// examine turns to Redis when the scheduler gives no answer, but only for one at
// the default address: no other says which Redis is its own.
func (c *doctorCommand) examine(ctx context.Context, api *remote) ([]flow.Finding, error) {
	if c.RedisURL != "" {
		return doctor.ExamineAt(ctx, c.RedisURL), nil
	}
	asked, err := get[diagnosis](ctx, api, route(nil, "doctor"))
	refused, answered := errors.AsType[*refusal](err)
	if err == nil || answered && refused.Status < http.StatusInternalServerError {
		return asked.value.Items, err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	fix := "start it, or set STRIDE_URL to its address"
	if answered {
		fix = "see its log, and restore Redis's backup if that has lost its data"
	}
	findings := []flow.Finding{{Check: "scheduler", Level: flow.LevelFail, Message: cause, Fix: fix + "; with STRIDE_REDIS_URL, doctor needs no scheduler"}}
	if api.base == defaultURL && api.base != devAddress() {
		findings = append(findings, doctor.ExamineAt(ctx, engine.DefaultRedisURL)...)
	}
	return findings, nil
}
