package redisserver

import (
	"cmp"
	"context"
	"fmt"
	"net"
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
}

func (c Config) addr() string { return net.JoinHostPort(loopback, strconv.Itoa(c.Port)) }

func (c Config) withPort(ctx context.Context) (Config, error) {
	if c.Port != 0 {
		return c, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.addr())
	if err != nil {
		return c, fmt.Errorf("find a free port: %w", err)
	}
	c.Port = listener.Addr().(*net.TCPAddr).Port
	return c, listener.Close()
}

// settings returns the text of a redis.conf.
func (c Config) settings() string {
	return fmt.Sprintf(`bind %s
port %d
save ""
appendonly yes
appendfsync %s
maxmemory-policy noeviction
requirepass %s
`, loopback, c.Port, quote(string(cmp.Or(c.Fsync, FsyncAlways))), quote(c.Password))
}

// quote escapes every byte, since redis.conf knows only some of Go's escapes.
func quote(value string) string {
	var quoted strings.Builder
	for _, b := range []byte(value) {
		fmt.Fprintf(&quoted, `\x%02x`, b)
	}
	return `"` + quoted.String() + `"`
}
