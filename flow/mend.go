package flow

import "time"

// CurrentVersion stands, in a retry, for the version with which new runs start.
const CurrentVersion = -1

// IncidentGroup counts the open incidents that have one cause at one node.
type IncidentGroup struct {
	Workflow string `json:"workflow"`
	Version  int    `json:"version"`
	Node     string `json:"node"` // empty for the `start` route
	// Cause is a kind of failure, and after a colon a digest of its message. Many
	// small groups of one kind are given as one, with no digest.
	Cause string `json:"cause"`
	Count int    `json:"count"`

	// The rest describes one of the incidents: the oldest, if Cause has a digest.
	Message string    `json:"message"`
	Run     string    `json:"run"`
	Since   time.Time `json:"since"`
}

// Filter selects unfinished runs. An empty field selects all. Node and Cause
// select by open incidents.
type Filter struct {
	Workflow string `json:"workflow,omitempty"`
	Version  int    `json:"version,omitempty"`
	Status   Status `json:"status,omitempty"`
	Node     string `json:"node,omitempty"`
	Cause    string `json:"cause,omitempty"` // of an IncidentGroup, or a FailureKind
}

// BatchOp is what a batch does to each run.
type BatchOp string

// The things that a batch can do.
const (
	BatchRetry  BatchOp = "retry"
	BatchSkip   BatchOp = "skip"
	BatchPause  BatchOp = "pause"
	BatchResume BatchOp = "resume"
	BatchCancel BatchOp = "cancel"
)

// BatchStatus is where a batch stands.
type BatchStatus string

// The statuses of a batch.
const (
	BatchDryRun  BatchStatus = "dry_run"
	BatchRunning BatchStatus = "running"
	BatchDone    BatchStatus = "done"
	BatchStopped BatchStatus = "stopped"
)

// Batch is one command on all the runs that matched a filter when it began.
type Batch struct {
	ID        string      `json:"id"` // empty for a dry run
	Op        BatchOp     `json:"op"`
	Filter    Filter      `json:"filter"`
	Version   int         `json:"version,omitempty"` // to which a retry moves the runs
	Rate      int         `json:"rate"`              // runs a second
	Actor     string      `json:"actor,omitempty"`
	Comment   string      `json:"comment,omitempty"`
	StartedAt time.Time   `json:"started_at"`
	Status    BatchStatus `json:"status"`
	Total     int         `json:"total"`
	BatchProgress
}

// BatchProgress counts the runs that a batch has come to. A dry run counts what
// would become of the first of them.
type BatchProgress struct {
	Done      int          `json:"done"`
	Unmatched int          `json:"unmatched"` // of Done: those that had ceased to match, and were left alone
	Failed    int          `json:"failed"`
	Errors    []BatchError `json:"errors"` // the first few
}

// BatchError says why a batch failed on a run.
type BatchError struct {
	Run    string `json:"run"`
	Status int    `json:"status"` // the HTTP status of the same command on this run alone
	Detail string `json:"detail"`
}
