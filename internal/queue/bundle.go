package queue

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/bundle.lua
var bundleSource string

const (
	// These bound how long one bundle keeps Redis from its other clients.
	bundleCalls = 128
	bundleBytes = 256 << 10
	// LargeCall is the size past which a call goes alone, and so holds up no others.
	LargeCall = 64 << 10
	// longestQueuing keeps one slow bundle, such as one that waits for a replica,
	// from holding up those behind it.
	longestQueuing = 50 * time.Millisecond
)

// Bundler sends a script's calls together when Redis is busy, and at once when it
// is not. A bundle costs one script, one fsync and one WAIT.
type Bundler struct {
	script *Script
	lines  [clusterPartitions][2]line // those that wait for replicas are in the second
}

// NewBundler takes a script, which follows the Library and replies with what
// each_call of bundle.lua returns.
func NewBundler(source string) *Bundler {
	return &Bundler{script: NewScript(Library + bundleSource + source)}
}

// Call is one call of a bundled script.
type Call struct {
	Words    []any
	Bytes    int // about what it sends or reads
	Replicas int // how many must have what it writes
}

type answer struct {
	reply any
	err   error
}

type bundle struct {
	calls    []*Call
	bytes    int
	full     chan struct{}
	answered chan struct{}
	answers  []answer // by call
}

// line has a bundle fill while the one before it is on its way. Sending small ones
// side by side would cost Redis more than it gains.
type line struct {
	mu       sync.Mutex
	filling  *bundle
	previous chan struct{} // the last bundle's answered
}

// Do makes a call. If ctx ends first, it is made only if it has been sent. An error
// that wraps flow.ErrUnconfirmed comes with the reply.
func (b *Bundler) Do(ctx context.Context, p *Partition, call Call) (reply any, err error) {
	if call.Bytes > LargeCall || ctx.Err() != nil {
		alone := b.send(ctx, p, []*Call{&call})[0]
		return alone.reply, alone.err
	}
	l := &b.lines[p.Index][min(call.Replicas, 1)]
	l.mu.Lock()
	if l.filling == nil {
		l.filling = &bundle{full: make(chan struct{}), answered: make(chan struct{})}
		go b.dispatch(context.WithoutCancel(ctx), p, l, l.filling, l.previous)
		l.previous = l.filling.answered
	}
	joined, place := l.filling, len(l.filling.calls)
	joined.calls, joined.bytes = append(joined.calls, &call), joined.bytes+call.Bytes
	if len(joined.calls) == bundleCalls || joined.bytes >= bundleBytes {
		l.filling = nil
		close(joined.full)
	}
	l.mu.Unlock()

	select {
	case <-joined.answered:
		return joined.answers[place].reply, joined.answers[place].err
	case <-ctx.Done():
		l.mu.Lock()
		defer l.mu.Unlock()
		joined.calls[place] = nil
		return nil, ctx.Err()
	}
}

func (b *Bundler) dispatch(ctx context.Context, p *Partition, l *line, own *bundle, previous chan struct{}) {
	if previous != nil {
		select {
		case <-previous:
		case <-own.full:
		case <-time.After(longestQueuing):
		}
	}
	runtime.Gosched() // goroutines that were woken together then call together
	l.mu.Lock()
	if l.filling == own {
		l.filling = nil
	}
	calls := slices.Clone(own.calls)
	l.mu.Unlock()
	own.answers = b.send(ctx, p, calls)
	close(own.answered)
}

// send leaves out the calls that are nil.
func (b *Bundler) send(ctx context.Context, p *Partition, calls []*Call) []answer {
	words, replicas := 0, 0
	for _, c := range calls {
		if c != nil {
			words, replicas = words+1+len(c.Words), max(replicas, c.Replicas)
		}
	}
	args := make([]any, 0, words)
	for _, c := range calls {
		if c != nil {
			args = append(append(args, len(c.Words)), c.Words...)
		}
	}
	result := b.script.Run(ctx, p, p.Confirming(replicas), nil, args...)
	replies, _ := result.Val().([]any)
	answers := make([]answer, len(calls))
	for i, c := range calls {
		if answers[i].err = result.Err(); c != nil && len(replies) > 0 {
			answers[i].take(replies[0])
			replies = replies[1:]
		}
	}
	return answers
}

func (a *answer) take(reply any) {
	if failed, ok := reply.([]any); ok && len(failed) == 2 && failed[0] == "error" {
		a.err = callError(fmt.Sprint(failed[1]))
	} else {
		a.reply = reply
	}
}

// callError is what Redis refused one call of a bundle with.
type callError string

var _ redis.Error = callError("")

func (e callError) Error() string { return string(e) }
func (callError) RedisError()     {}
