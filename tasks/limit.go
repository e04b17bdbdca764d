package tasks

import "github.com/stride/stride/internal/named"

// Limit bounds the calls that all workers together make to one dependency: Rate
// is calls a second, and Concurrency is calls at a time. Zero means no bound.
type Limit = named.Limit
