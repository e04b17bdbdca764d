//go:build unix

package redisserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// lockPatience lets a server that is just exiting give up its directory.
const lockPatience = 2 * time.Second

func terminate(process *os.Process) error { return process.Signal(syscall.SIGTERM) }

// lockDir keeps a second server from corrupting the append-only file in
// cmd.Dir. The child inherits the lock and so holds it for exactly its life;
// release drops this process's share.
func lockDir(ctx context.Context, cmd *exec.Cmd) (release func(), err error) {
	dir, err := os.Open(cmd.Dir)
	if err != nil {
		return nil, err
	}
	release = func() { _ = dir.Close() }
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(10 * time.Millisecond) {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("lock %s (is another server using it?): %w", cmd.Dir, err)
	}
	cmd.ExtraFiles = []*os.File{dir}
	return release, nil
}
