// Package schema holds the JSON Schema of a workflow definition, with which an
// editor completes, explains and checks one as it is typed.
//
// It checks the form of each field. What needs the whole workflow, such as a
// route to a missing node, is left to `stride validate`.
package schema

import _ "embed"

// Workflow is the content of workflow.schema.json, in JSON Schema draft 7.
//
//go:embed workflow.schema.json
var Workflow []byte
