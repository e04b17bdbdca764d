package test

import "syscall"

// A test that times out runs no cleanup, and must still leave no process behind.
func init() { processAttributes = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
