// Package httpaction offers the built-in `http` action to in-process runs, which
// lack it unless they ask. Workers always have it.
package httpaction

import (
	"github.com/stride/stride/internal/action/httpcall"
	"github.com/stride/stride/tasks"
)

// New returns the `http` action, which reaches only the given endpoints.
func New(endpoints map[string]tasks.Endpoint) (tasks.Handler, error) { return httpcall.HTTP(endpoints) }
