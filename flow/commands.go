package flow

// The arguments of commands, which packages client and inproc share.

// Cancellation says who cancels a run, and why. Both go in its history.
type Cancellation struct {
	Actor   string
	Comment string
}

// Retrying says what to retry.
type Retrying struct {
	Actor    string // who retries, for the history
	Incident string // empty for all that are open
	Vars     any    // an object of variables to assign first
	// Version moves a durable run to another version of its workflow, if that is
	// compatible. It is a number or [CurrentVersion]; 0 keeps the run's own.
	Version int
}

// Skipping says what to skip.
type Skipping struct {
	Actor    string // who skips, for the history
	Incident string // empty for all that are open
	Result   any    // the node's `result`; with none, the variables that it sets become null
}

// Signalling is a signal's content.
type Signalling struct {
	Body  any    // the signal node's `result`
	Key   string // optional; a signal whose name and key the run has had does nothing
	Actor string // who sends it, for the history
}

// Finishing is how a call ended that its action left for later: with a Result,
// or else with an Error.
type Finishing struct {
	Actor  string // who reports it, for the history
	Result any    // the node's `result`
	Error  string // why the call failed; empty if it succeeded
	Retry  bool   // lets the node's attempts go on after an Error
}

// Resubmitting is a requester's answer to a return.
type Resubmitting struct {
	Actor   Actor
	Comment string
	Input   any // an object of the variables that change
}

// Withdrawing says who withdraws a run, and why.
type Withdrawing struct {
	Actor   Actor
	Comment string
}

// Batching asks for a [Batch].
type Batching struct {
	ID      string  // optional; makes the call safe to repeat
	Op      BatchOp // what to do to each run
	Filter  Filter  // selects the runs, and must not be empty
	Rate    int     // runs a second; 0 is 100
	DryRun  bool    // counts the runs, and changes none
	Actor   string
	Comment string

	Version int // as in [Retrying]
	Vars    any // as in [Retrying]
	Result  any // as in [Skipping]
}
