package asynqx

import (
	"fmt"
	"slices"
	"strings"
)

// purpose is what one of Asynq's scripts does.
type purpose int

const (
	movesNoTask purpose = iota
	unknownMove
	dequeues
	deletes // a task that is done
	// settles takes a task out of the active list in another way: to retry, archive, keep or requeue it.
	settles
	listsExpired
	reportsServer
)

// knownScripts are those that a server of Asynq v0.26 runs, by the kinds of their keys.
var knownScripts = []struct {
	purpose purpose
	keys    []string
}{
	{dequeues, strings.Fields("pending paused active lease")},
	{deletes, strings.Fields("active lease t processed processed")},
	{settles, strings.Fields("active lease t processed processed unique")},
	{settles, strings.Fields("active lease completed t processed processed")},
	{settles, strings.Fields("active lease completed t processed processed unique")},
	{settles, strings.Fields("active lease pending t")},
	{settles, strings.Fields("t active lease retry processed failed processed failed")},
	{settles, strings.Fields("t active lease archived processed failed processed failed t")},
	{listsExpired, []string{"lease"}},
	{movesNoTask, []string{"completed"}}, // deletes those whose retention has ended
}

// taskKeys are the kinds of key that hold tasks.
var taskKeys = strings.Fields("t pending active lease scheduled retry archived completed")

// kindOf gives "t" for "asynq:{queue}:t:ID", and "" for a key of no queue.
func kindOf(key string) string {
	_, name, _ := strings.Cut(key, "}:")
	kind, _, _ := strings.Cut(name, ":")
	return kind
}

func purposeOf(keys []string) purpose {
	for _, known := range knownScripts {
		if slices.EqualFunc(keys, known.keys, func(key, kind string) bool { return kindOf(key) == kind }) {
			return known.purpose
		}
	}
	switch {
	case len(keys) > 0 && strings.HasPrefix(keys[0], serversKey):
		return reportsServer
	case slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(taskKeys, kindOf(key)) }):
		return unknownMove
	default:
		return movesNoTask
	}
}

// unfitAsynq is for an Asynq that does not behave as this package needs.
func unfitAsynq(format string, args ...any) error {
	return fmt.Errorf("this program was built with an Asynq that Stride cannot work with: %s. Upgrade Stride, or require github.com/hibiken/asynq %s in go.mod",
		fmt.Sprintf(format, args...), testedAsynq)
}

const testedAsynq = "v0.26.0"
