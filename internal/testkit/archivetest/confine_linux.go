package archivetest

import (
	"os"
	"os/exec"
	"syscall"
)

const nobody = 65534

// confine has a command end with this process, and not run as root, which
// PostgreSQL refuses.
func confine(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(cmd.Dir, nobody, nobody)
}
