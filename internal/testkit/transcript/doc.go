// Package transcript holds the scenarios that every runtime must play alike.
//
// Each file in testdata is a txtar archive of definitions and a script. The
// script's lines that start with "> " are commands; under each stands what
// happened until the run could go no further by itself, branch by branch, and
// then where the run stands, and for whom its approvals wait.
// `go test ./internal/testkit/transcript -update` rewrites
// those parts.
package transcript
