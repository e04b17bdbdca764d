package redisserver

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// tornLine is logged for an append-only file that ends inside a write, which was never
// acknowledged. Damage elsewhere gets another line, and is left alone: a repair would drop
// every write after it.
const tornLine = "Unexpected end of file reading the append only file"

var errTorn = errors.New("its append-only file ends inside a write")

// repair cuts the torn write off whole. Redis itself, under aof-load-truncated, would
// leave the first part of a script's writes in the file, and apply it at its next start.
func repair(ctx context.Context, config Config) error {
	cmd := exec.Command(config.Program, "--fix", filepath.Join("appendonlydir", "appendonly.aof.manifest"))
	cmd.Args[0] = "redis-check-aof" // the server is that tool when it is run under its name
	cmd.Dir, cmd.Stdin = config.Dir, strings.NewReader("y\n")
	release, err := lockDir(ctx, cmd)
	if err != nil {
		return err
	}
	defer release()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w, and redis-check-aof failed: %w:\n%s", errTorn, err, output)
	}
	return nil
}
