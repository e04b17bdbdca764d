// Package outsider stands for another team's service. It must import nothing of
// Stride's: all that it knows is in docs/api.md.
package outsider

import (
	"context"

	"github.com/hibiken/asynq"
)

// Start asks for a run. The payload is the body of POST /v1/runs.
func Start(ctx context.Context, client *asynq.Client, payload []byte) (taskID string, err error) {
	task := asynq.NewTask("stride:start", payload)
	info, err := client.EnqueueContext(ctx, task, asynq.Queue("stride.scheduler"))
	if err != nil {
		return "", err
	}
	return info.ID, nil
}
