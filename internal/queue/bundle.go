package queue

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"sync"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/bundle.lua
var bundleSource string

const (
	// These bound how long one bundle keeps Redis from its other clients.
	bundleCalls = 128
	bundleBytes = 256 << 10
	// LargeCall is the size past which a call goes alone, and so holds up no others.
	LargeCall     = 64 << 10
	bundlesAtOnce = 4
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

type waitingCall struct {
	Call
	reply    any
	err      error
	answered chan struct{}
}

type line struct {
	mu      sync.Mutex
	waiting []*waitingCall
	senders int
}

// Do makes a call. It may still be made if ctx ends first. An error that wraps
// flow.ErrUnconfirmed comes with the reply.
func (b *Bundler) Do(ctx context.Context, p *Partition, call Call) (reply any, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &waitingCall{Call: call, answered: make(chan struct{})}
	if c.Bytes > LargeCall {
		_ = b.send(ctx, p, []*waitingCall{c}) // the call has the error
		return c.reply, c.err
	}
	l := &b.lines[p.Index][min(c.Replicas, 1)]
	if l.join(c) {
		go b.serve(context.WithoutCancel(ctx), p, l)
	}
	select {
	case <-c.answered:
		return c.reply, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// join reports whether the line needs another sender. Only a full bundle gets one
// while another is on its way: small ones would cost Redis more than they gain.
func (l *line) join(c *waitingCall) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, c)
	if l.senders > 0 && (l.senders == bundlesAtOnce || len(l.waiting)%bundleCalls != 0) {
		return false
	}
	l.senders++
	return true
}

// take returns the next bundle, or nil to a sender that is to end.
func (l *line) take() []*waitingCall {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := 0
	for bytes := 0; n < min(len(l.waiting), bundleCalls) && bytes < bundleBytes; n++ {
		bytes += l.waiting[n].Bytes
	}
	if n == 0 {
		l.senders, l.waiting = l.senders-1, nil
		return nil
	}
	bundle := l.waiting[:n]
	l.waiting = l.waiting[n:]
	return bundle
}

// fail spares each waiting bundle a timeout of its own.
func (l *line) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.waiting {
		c.err = err
		close(c.answered)
	}
	l.waiting = nil
}

func (b *Bundler) serve(ctx context.Context, p *Partition, l *line) {
	for {
		runtime.Gosched() // goroutines that were woken together then call together
		bundle := l.take()
		if bundle == nil {
			return
		}
		if err := b.send(ctx, p, bundle); Transient(err) {
			l.fail(err)
		}
	}
}

// send answers the calls. It returns an error if Redis gave them no replies.
func (b *Bundler) send(ctx context.Context, p *Partition, bundle []*waitingCall) error {
	words, replicas := 0, 0
	for _, c := range bundle {
		words, replicas = words+1+len(c.Words), max(replicas, c.Replicas)
	}
	args := make([]any, 0, words)
	for _, c := range bundle {
		args = append(append(args, len(c.Words)), c.Words...)
	}
	result := b.script.Run(ctx, p, p.Confirming(replicas), nil, args...)
	replies, _ := result.Val().([]any)
	for i, c := range bundle {
		if c.err = result.Err(); replies != nil {
			c.take(replies[i])
		}
		close(c.answered)
	}
	if replies != nil {
		return nil
	}
	return result.Err()
}

func (c *waitingCall) take(reply any) {
	if failed, ok := reply.([]any); ok && len(failed) == 2 && failed[0] == "error" {
		c.err = callError(fmt.Sprint(failed[1]))
	} else {
		c.reply = reply
	}
}

// callError is what Redis refused one call of a bundle with.
type callError string

var _ redis.Error = callError("")

func (e callError) Error() string { return string(e) }
func (callError) RedisError()     {}
