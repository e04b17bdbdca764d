package tasks

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/stride/stride/internal/action/call"
)

// Execution says on whose behalf an action is running.
type Execution struct {
	Run      string
	Workflow string
	Node     string
	Attempt  int // from 1
}

// Info returns the execution that ctx belongs to. Outside an action it is zero.
func Info(ctx context.Context) Execution {
	scope := call.ScopeOf(ctx)
	return Execution{Run: scope.Run, Workflow: scope.Workflow, Node: scope.Node, Attempt: scope.Attempt}
}

// IdempotencyKey returns 32 hex digits that are the same for every attempt at
// one visit of a node, and differ for any other. Outside an action it returns "".
func IdempotencyKey(ctx context.Context) string {
	key := call.ScopeOf(ctx).Key
	if key == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(key))
	return hex.EncodeToString(digest[:16])
}
