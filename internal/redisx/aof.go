package redisx

import (
	"context"
	"log/slog"
	"time"
)

// A crash can tear the append-only file inside a script's writes. Redis then starts
// without them, but leaves their first part in the file, and applies that part at
// its next start. It does not say that a file was torn, so each is rewritten once.

const rewriteCheckEvery = time.Second

// RewriteAOFs has each master rewrite the append-only file that it started from.
func (r *Redis) RewriteAOFs(ctx context.Context, log *slog.Logger) {
	asked := map[string]bool{} // by history
	Every(ctx, rewriteCheckEvery, log.With("job", "have append-only files rewritten"), func() (bool, error) {
		masters, err := r.Health(ctx)
		for i, h := range masters {
			if h.loadedAOF && !asked[h.history] {
				if err := r.Partitions[i].rewriteAOF(ctx, log); err != nil {
					return false, err
				}
				asked[h.history] = true
			}
		}
		return false, err
	})
}

// rewriteAOF returns only errors that are worth another try.
func (p *Partition) rewriteAOF(ctx context.Context, log *slog.Logger) error {
	master, err := p.Master(ctx)
	if err != nil {
		return err
	}
	switch err := master.BgRewriteAOF(ctx).Err(); {
	case Transient(err):
		return err
	case err != nil && !HasErrorPrefix(err, "Background append only file rewriting already"):
		log.Warn("Redis refused BGREWRITEAOF: if it last ended in a crash, run that before its next restart", "error", err)
	}
	return nil
}
