package redisx

import (
	"context"
	_ "embed"
	"runtime"
	"sync"
	"time"
)

//go:embed lua/bundle.lua
var bundleSource string

const (
	// These bound how long one bundle keeps Redis from its other clients.
	bundleCalls = 64
	bundleBytes = 256 << 10
	// largeCall is the size past which a call goes alone, and so holds up no others.
	largeCall = 64 << 10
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

type bundle struct {
	calls    []Call // one whose caller has left has no Args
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
	previous *bundle
}

// Do makes a call. If ctx ends first, it is made only if it has been sent. An error
// that wraps flow.ErrUnconfirmed comes with the reply.
func (b *Bundler) Do(ctx context.Context, p *Partition, call Call) (reply any, err error) {
	bytes := call.Args.bytes + call.ReplyBytes
	if bytes > largeCall || ctx.Err() != nil {
		alone := b.send(ctx, p, []Call{call})[0]
		return alone.reply, alone.err
	}
	l := &b.lines[p.Index][min(call.Replicas, 1)]
	l.mu.Lock()
	if l.filling == nil {
		l.filling = &bundle{full: make(chan struct{}), answered: make(chan struct{})}
		go b.dispatch(context.WithoutCancel(ctx), p, l, l.filling, l.previous)
		l.previous = l.filling
	}
	joined, place := l.filling, len(l.filling.calls)
	joined.calls, joined.bytes = append(joined.calls, call), joined.bytes+bytes
	if len(joined.calls) == bundleCalls || joined.bytes >= bundleBytes {
		l.filling = nil
		close(joined.full)
	}
	l.mu.Unlock()

	select {
	case <-joined.answered:
		call.Args.release()
		return joined.answers[place].reply, joined.answers[place].err
	case <-ctx.Done():
		l.mu.Lock()
		defer l.mu.Unlock()
		if joined.calls != nil {
			joined.calls[place].Args = nil
		}
		return nil, ctx.Err()
	}
}

func (b *Bundler) dispatch(ctx context.Context, p *Partition, l *line, own, previous *bundle) {
	if previous != nil && !previous.wasAlone() {
		select {
		case <-previous.answered:
		case <-own.full:
		case <-time.After(longestQueuing):
		}
		runtime.Gosched() // goroutines that were woken together then call together
	}
	l.mu.Lock()
	if l.filling == own {
		l.filling = nil
	}
	calls := own.calls
	own.calls = nil
	l.mu.Unlock()
	own.answers = b.send(ctx, p, calls)
	close(own.answered)
}

// wasAlone reports whether a bundle has been answered and had one call, as on an idle line.
func (b *bundle) wasAlone() bool {
	select {
	case <-b.answered:
		return len(b.answers) == 1
	default:
		return false
	}
}
