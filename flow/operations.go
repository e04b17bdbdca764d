package flow

import "time"

// ProcessRole is the kind of a process.
type ProcessRole string

// The kinds of process.
const (
	Worker    ProcessRole = "worker"
	Scheduler ProcessRole = "scheduler"
)

// Process is a live worker or scheduler, as its last heartbeat described it.
type Process struct {
	ID          string      `json:"id"`
	Role        ProcessRole `json:"role"`
	Host        string      `json:"host"`
	PID         int         `json:"pid"`
	Version     string      `json:"version"`
	StartedAt   time.Time   `json:"started_at"`
	Queues      []string    `json:"queues"`
	Actions     []string    `json:"actions"`
	Endpoints   []string    `json:"endpoints"` // only their names
	Channels    []string    `json:"channels"`
	Concurrency int         `json:"concurrency"`
	// ClockOffsetMS is how far its clock is ahead of Redis's.
	ClockOffsetMS int64 `json:"clock_offset_ms"`
	// ThrowawayRedis says that it was told to accept a Redis that would lose runs.
	ThrowawayRedis bool `json:"throwaway_redis,omitempty"`
	// Halted is why it takes no work, or empty.
	Halted string `json:"halted,omitempty"`
}

// Queue counts the tasks of a queue, by its name in definitions.
type Queue struct {
	Name       string  `json:"name"`
	Pending    int64   `json:"pending"`
	Active     int64   `json:"active"`
	Scheduled  int64   `json:"scheduled"`
	Retry      int64   `json:"retry"`
	Archived   int64   `json:"archived"`
	AgeSeconds float64 `json:"age_seconds"` // of the oldest pending task
	Workers    int     `json:"workers"`     // live processes that take its tasks
	Paused     bool    `json:"paused"`
}

// Stats is recent activity in equal steps, oldest first. The last is not over.
type Stats struct {
	StepSeconds int      `json:"step_seconds"`
	Items       []Sample `json:"items"`
}

// Sample is one step of Stats.
type Sample struct {
	At               time.Time `json:"at"` // when it began
	Started          int64     `json:"started"`
	Ended            int64     `json:"ended"`
	ApprovalsDecided int64     `json:"approvals_decided"`
	// ApprovalWaitSeconds is the mean wait of the approvals that were decided.
	ApprovalWaitSeconds float64 `json:"approval_wait_seconds"`
	// Pending tasks and open approvals are the most that were seen in the step.
	Pending       int64 `json:"pending"`
	ApprovalsOpen int64 `json:"approvals_open"`
}

// Timing says where the time of a workflow's recent runs went, most first.
type Timing struct {
	Runs  int          `json:"runs"` // how many were read
	Items []NodeTiming `json:"items"`
}

// NodeTiming describes the finished visits to a node, with their waits and retries.
type NodeTiming struct {
	Node         string  `json:"node"`
	Type         string  `json:"type"`
	Count        int     `json:"count"`
	TotalSeconds float64 `json:"total_seconds"`
	P50Seconds   float64 `json:"p50_seconds"`
	P95Seconds   float64 `json:"p95_seconds"`
}

// Level says how bad a Finding is.
type Level string

// The levels.
const (
	LevelOK   Level = "ok"
	LevelWarn Level = "warn"
	LevelFail Level = "fail" // runs are stuck or at risk, or will be
)

// Finding is one result of examining an installation.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}
