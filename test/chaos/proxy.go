package chaos

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Trouble is what a Proxy does to the traffic. The zero value is none.
type Trouble struct {
	Delay       time.Duration // of each read, in both directions
	LoseReplies bool          // requests still arrive
	Partition   bool          // nothing arrives until it ends, and then all of it does
	Refuse      bool          // connections are closed as they come
}

// Proxy is the network between a process and Redis.
type Proxy struct {
	listener net.Listener
	target   string
	trouble  atomic.Pointer[Trouble]
	accepted atomic.Int64
	links    sync.Map // the connections from the process
}

// NewProxy listens on loopback until the test ends.
func NewProxy(tb testing.TB, target string) *Proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{listener: listener, target: target}
	p.Set(Trouble{})
	tb.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			p.accepted.Add(1)
			go p.serve(tb.Context(), near)
		}
	}()
	return p
}

// Addr is the proxy's host:port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Accepted counts the connections so far.
func (p *Proxy) Accepted() int { return int(p.accepted.Load()) }

// Set replaces the trouble. A connection that has lost a reply is cut, since
// TCP delivers nothing after a gap.
func (p *Proxy) Set(trouble Trouble) { p.trouble.Store(&trouble) }

// Cut closes every connection.
func (p *Proxy) Cut() {
	for near := range p.links.Range {
		_ = near.(net.Conn).Close()
	}
}

func (p *Proxy) serve(ctx context.Context, near net.Conn) {
	defer near.Close()
	if p.trouble.Load().Refuse {
		return
	}
	far, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	p.links.Store(near, true)
	defer p.links.Delete(near)
	go p.copy(ctx, far, near, false)
	p.copy(ctx, near, far, true)
}

func (p *Proxy) copy(ctx context.Context, to, from net.Conn, replies bool) {
	defer to.Close()
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if trouble := p.trouble.Load(); replies && trouble.LoseReplies {
			p.outlast(ctx, trouble)
			return
		} else if trouble.Partition {
			p.outlast(ctx, trouble)
		} else {
			time.Sleep(trouble.Delay)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *Proxy) outlast(ctx context.Context, trouble *Trouble) {
	for p.trouble.Load() == trouble && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
