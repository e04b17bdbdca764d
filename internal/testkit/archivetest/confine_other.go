//go:build !linux

package archivetest

import "os/exec"

func confine(*exec.Cmd) error { return nil }
