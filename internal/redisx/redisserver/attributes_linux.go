package redisserver

import "syscall"

// childAttributes gives the server its own process group, so that Ctrl-C leaves
// it up while its clients drain, and ends it if this process is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
