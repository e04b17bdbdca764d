package redisserver

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// childAttributes gives the server its own process group, so that Ctrl-C leaves
// it up while its clients drain.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminate kills the server, as Windows has no signal that asks it to exit.
func terminate(process *os.Process) error { return process.Kill() }

// lockDir takes no lock: on Windows a child cannot inherit one through os/exec.
func lockDir(context.Context, *exec.Cmd) (release func(), err error) { return func() {}, nil }
