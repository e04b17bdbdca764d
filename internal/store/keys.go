package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

// Users' text comes last in every key, so that it cannot form another key.
// Those that start with redisx.Prefix are in the home partition.
const (
	metaKey     = "stride:meta"               // hash: the format, this installation's ID, and its settings
	lastTickKey = redisx.Prefix + "last_tick" // hash: workflow -> the run of its last tick
)

// PartitionOf returns the partition of a run, which is that of all runs below it.
func (s *Conn) PartitionOf(run string) *redisx.Partition {
	if len(s.Partitions) == 1 {
		return s.Home()
	}
	root, _, _ := strings.Cut(run, step.IDSeparator)
	return s.Partitions[xxhash.Sum64String(root)%uint64(len(s.Partitions))]
}

// currentKey is a hash: a workflow -> "version digest".
func currentKey(p *redisx.Partition) string { return p.Prefix + "current" }

// publishedKey is a hash: a workflow -> the number of its last change.
func publishedKey(p *redisx.Partition) string { return p.Prefix + "published" }

// workflowsKey is a sorted set, used only at home: the names.
func workflowsKey(p *redisx.Partition) string { return p.Prefix + "workflows" }

// ticksKey is a sorted set, used only at home: workflows with a schedule, by their next tick.
func ticksKey(p *redisx.Partition) string { return p.Prefix + "ticks" }

// checksKey is a sorted set: runs with tasks, by when to check on them.
func checksKey(p *redisx.Partition) string { return p.Prefix + "checks" }

const (
	tokensKey  = redisx.Prefix + "tokens"  // hash: ID -> storedToken
	signingKey = "stride:link_key"         // string: the key that signs decision links
	revokedKey = redisx.Prefix + "revoked" // set: the names that have had a token revoked
	tokenList  = "tokens"                  // for listKey
)

// holdersKey is a set: the IDs of the tokens of a "user:x" or "group:y".
func holdersKey(assignee string) string { return redisx.Prefix + "holders:" + assignee }

// deliveredKey is a set: the mails of an unfinished notification that have gone. It expires.
func deliveredKey(notification string) string { return "stride:delivered:" + notification }

// usedLinkKey is a string, the claim of whoever used a link. It expires.
func usedLinkKey(id string) string { return redisx.Prefix + "used_link:" + id }

// workflowKey is a hash: "v<version>" -> source, "d<digest>" -> version, "last".
func workflowKey(name string) string { return redisx.Prefix + "workflow:" + name }

// runKey is a hash of the state's records, and of the fields below.
func runKey(p *redisx.Partition, run string) string { return p.Prefix + "run:" + run }

// eventsKey is a list; an event's index is its seq less one.
func eventsKey(p *redisx.Partition, run string) string { return p.Prefix + "events:" + run }

// tasksKey is a hash of the run's unreported tasks: "<path>.<dispatch>" ->
// taskEntry, to which a claim adds a space and a token; and "drain" -> its task's ID.
func tasksKey(p *redisx.Partition, run string) string { return p.Prefix + "tasks:" + run }

// mailKey is a list of the reports that wait for the scheduler.
func mailKey(p *redisx.Partition, run string) string { return p.Prefix + "mail:" + run }

// listKey is a sorted set, ordered by member: see listMember.
func listKey(p *redisx.Partition, list string) string { return string(appendListKey(nil, p, list)) }

func appendListKey(out []byte, p *redisx.Partition, list string) []byte {
	return append(append(append(out, p.Prefix...), "list:"...), list...)
}

// tellPrefix and the start of a process's tokens name its channel.
const tellPrefix = "stride:tell:"

// luaKeys follows redisx.Library, and lets a script reach any run of its partition.
var luaKeys = func(p *redisx.Partition) string {
	return fmt.Sprintf(`local run_prefix, tasks_prefix, mail_prefix, events_prefix = %q, %q, %q, %q
local checks, ended, tell_prefix = %q, %q, %q
local check_time
local function next_check()
  check_time = check_time or tostring(clock() + %g)
  return check_time
end
`, runKey(p, ""), tasksKey(p, ""), mailKey(p, ""), eventsKey(p, ""), checksKey(p), endedKey(p), tellPrefix, checkEvery.Seconds())
}(redisx.AnyPartition) + lua("restore_hold")

// The store's own fields in a run's hash. The scripts name them too, and have
// more: _turn, _doomed, _needy and _followers.
const (
	versionField  = "_version"  // the seq of the last event
	largeField    = "_large"    // some record is too large to load unasked
	barrierField  = "_barrier"  // the superstep whose reports are held, or 0
	awaitedField  = "_awaited"  // how many of them are still to come
	settledField  = "_settled"  // see Settled
	pausedField   = "_paused"   // the one superstep whose tasks may be claimed, or -1
	watchersField = "_watchers" // channels to tell when the run settles

	receiptPrefix     = "_did:"  // and the token of a command that was applied
	lastReceiptPrefix = "_last:" // and a process: the token of its last command that was InTurn
)

const drainField = "drain"

func taskField(id step.TaskID) string {
	return strconv.Itoa(id.Path) + "." + strconv.Itoa(id.Dispatch)
}

// taskEntry tells claim.lua about a task: whether it makes a call, whether it is
// alone, its superstep if a pause holds it back, and after a colon its queue.
func taskEntry(t *step.Task, queueName string) string {
	digits := []byte("00")
	if t.Call != nil {
		digits[0] = '1'
	}
	if t.Alone {
		digits[1] = '1'
	}
	if t.Pausable() {
		digits = strconv.AppendInt(digits, int64(t.Superstep), 10)
	}
	return string(digits) + ":" + queueName
}

func parseTaskField(field string) (id step.TaskID, err error) {
	_, err = fmt.Sscanf(field, "%d.%d", &id.Path, &id.Dispatch)
	return id, err
}

// asynqID is the ID of a task in Asynq. The scripts build it the same way.
func asynqID(run, field string) string { return run + ":" + field }
