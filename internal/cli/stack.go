package cli

import (
	"cmp"
	"context"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/worker"
)

// withStack runs a scheduler and a worker in this process, and calls use once
// both take tasks. It returns when use has, and both have drained. If either
// fails, use's context ends. Unless the worker has a public URL, its links lead
// to this scheduler.
func withStack(ctx context.Context, s scheduler.Config, w worker.Config, use func(context.Context, *remote) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	parts, ctx := errgroup.WithContext(ctx)
	working, listening := make(chan struct{}), make(chan string, 1)
	w.Ready = func() { close(working) }
	s.Ready = func(addr string) { listening <- addr }
	parts.Go(func() error { return scheduler.Run(ctx, s) })
	parts.Go(func() error {
		defer stop()
		addr, err := receive(ctx, listening)
		if err != nil {
			return err
		}
		w.PublicURL = cmp.Or(w.PublicURL, localURL(addr))
		parts.Go(func() error { return worker.Run(ctx, w) })
		if _, err := receive(ctx, working); err != nil {
			return err
		}
		return use(ctx, &remote{base: localURL(addr), token: s.AdminToken})
	})
	return parts.Wait()
}

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// localURL is how this machine reaches a listener's address.
func localURL(addr string) string {
	if host, port, err := net.SplitHostPort(addr); err == nil && net.ParseIP(host).IsUnspecified() {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	return "http://" + addr
}
