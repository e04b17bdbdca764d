// Package flow defines workflows, and the runs, events and approvals that come
// of them. It imports no Redis, Asynq or HTTP.
//
// A workflow is a graph of named nodes. Write it in YAML or JSON and read it
// with [Parse] or [ParseFile], or build it in Go with [New]. All three pass the
// same checks and give the same [Workflow]. A definition that fails them gives
// a [DefinitionError], which lists every problem:
//
//	order.yaml:14:11: node "ship": next: no node "chrage" (did you mean "charge"?)
//
// A route's conditions are CEL over the run's variables. In other values,
// "${expr}" alone keeps the type of the expression, and inside longer text is
// interpolated.
//
// Package inproc runs a workflow in the calling process, and package client runs
// it durably. Both describe it with the types here, whose JSON is that of the HTTP
// API:
//
//   - A [Run] is its state, and each [Event] an entry of its history.
//   - An [ApprovalTask] waits for people, who answer with a [Verdict] and a
//     [Decision]. A [Notification] tells them of it.
//   - An [Incident] blocks a path until someone acts. A [Batch] acts on many runs.
//   - [Breaker], [Process], [Queue], [Stats], [Timing], [Finding] and [Token] are
//     for operators.
package flow
