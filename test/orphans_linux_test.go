package test

import "syscall"

// A test that times out runs no cleanup, and must still leave no process behind. Each
// has its own group, because an orphaned group with a stopped member gets SIGHUP.
func init() { processAttributes = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL} }
