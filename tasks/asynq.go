package tasks

import "encoding/json"

// Stride's names in Asynq. To start a run with nothing but Asynq, enqueue a
// task of type TypeStart on SchedulerQueue, with a [Start] as its JSON payload.
const (
	TypeStart = "stride:start"

	// QueuePrefix goes before a node's `queue`, which keeps Stride away from
	// other Asynq queues on the same Redis.
	QueuePrefix    = "stride."
	SchedulerQueue = QueuePrefix + "scheduler"
	DefaultQueue   = QueuePrefix + "default"
)

// Start asks for a run of the current version of a workflow.
type Start struct {
	Workflow string          `json:"workflow"`
	Input    json.RawMessage `json:"input,omitempty"`
	ID       string          `json:"id,omitempty"`     // optional; one id never starts two runs
	Paused   bool            `json:"paused,omitempty"` // the run waits to be stepped or resumed
}
