package redisserver

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const loopback = "127.0.0.1"

// Fsync says when the server forces its append-only file to disk.
type Fsync string

// The values of Redis's appendfsync that Stride runs on.
const (
	FsyncAlways      Fsync = "always"
	FsyncEverySecond Fsync = "everysec"
)

// Config describes a server.
type Config struct {
	Dir      string // for the data; made if missing, and used by one server at a time
	Port     int    // zero: a free one
	Fsync    Fsync  // empty: FsyncAlways
	Password string // empty: none

	Program  string   // empty: the one that Find gives
	Settings []string // more lines of redis.conf, which override the usual ones
	Sentinel bool     // run a sentinel, which keeps no data
}

func (c Config) addr() string { return net.JoinHostPort(loopback, strconv.Itoa(c.Port)) }

func (c Config) withPort(ctx context.Context) (Config, error) {
	if c.Port != 0 {
		return c, nil
	}
	var err error
	c.Port, err = FreePort(ctx)
	return c, err
}

// FreePort returns a port on loopback that nothing listens on now.
func FreePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Config{}.addr())
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// command gives the settings on standard input, which keeps the password out of
// ps. Only a sentinel insists on a file.
func (c Config) command() (*exec.Cmd, error) {
	if c.Sentinel {
		const name = "sentinel.conf"
		return exec.Command(c.Program, name, "--sentinel"), os.WriteFile(filepath.Join(c.Dir, name), []byte(c.settings()), 0o600)
	}
	cmd := exec.Command(c.Program, "-")
	cmd.Stdin = strings.NewReader(c.settings())
	return cmd, nil
}

// settings returns the text of a redis.conf.
func (c Config) settings() string {
	lines := []string{"bind " + loopback, "port " + strconv.Itoa(c.Port), "requirepass " + quote(c.Password)}
	if !c.Sentinel {
		lines = append(lines, `save ""`, "appendonly yes", "appendfsync "+quote(string(cmp.Or(c.Fsync, FsyncAlways))), "maxmemory-policy noeviction", "aof-load-truncated no")
	}
	return strings.Join(append(lines, c.Settings...), "\n") + "\n"
}

// quote escapes every byte, since redis.conf knows only some of Go's escapes.
func quote(value string) string {
	var quoted strings.Builder
	for _, b := range []byte(value) {
		fmt.Fprintf(&quoted, `\x%02x`, b)
	}
	return `"` + quoted.String() + `"`
}
