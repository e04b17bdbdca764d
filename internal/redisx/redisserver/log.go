package redisserver

import (
	"bytes"
	"sync"
)

const (
	// readyLine is logged once the port is bound and the data is loaded.
	readyLine = "Ready to accept connections"
	// sentinelReadyLine is a sentinel's.
	sentinelReadyLine = "+monitor master"
	tailBytes         = 2048
)

// startupLog watches the server's output for readyLine, and keeps its end for
// error messages.
type startupLog struct {
	ready     chan struct{}
	markReady func()

	mu   sync.Mutex
	last []byte
}

func newStartupLog() *startupLog {
	ready := make(chan struct{})
	return &startupLog{ready: ready, markReady: sync.OnceFunc(func() { close(ready) })}
}

func (l *startupLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = append(l.last, p...)
	if bytes.Contains(l.last, []byte(readyLine)) || bytes.Contains(l.last, []byte(sentinelReadyLine)) {
		l.markReady()
	}
	l.last = l.last[max(0, len(l.last)-tailBytes):]
	return len(p), nil
}

func (l *startupLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(bytes.TrimSpace(l.last))
}
