// Package archivetest gives tests a real PostgreSQL server.
package archivetest

import (
	"crypto/rand"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/internal/store/archive/database"
	"github.com/stride/stride/internal/testkit/redistest"
)

// Password is in every URL that a server gives.
const Password = "not-for-any-log"

// Postgres is a server that lives as long as its test.
type Postgres struct {
	tb             testing.TB
	bin, dir, port string
	server         *exec.Cmd
}

// StartPostgres runs an empty server, and fails the test if it cannot.
func StartPostgres(tb testing.TB) *Postgres {
	tb.Helper()
	port, err := redisserver.FreePort(tb.Context())
	check(tb, err)
	p := &Postgres{tb: tb, bin: findPrograms(tb), port: strconv.Itoa(port)}
	p.dir, err = os.MkdirTemp("", "stride-postgres") // only its owner may enter tb.TempDir
	check(tb, err)
	tb.Cleanup(func() {
		p.Crash()
		check(tb, os.RemoveAll(p.dir))
	})
	check(tb, os.WriteFile(filepath.Join(p.dir, "password"), []byte(Password), 0o644))
	if output, err := p.command("initdb", "-D", "data", "-U", "stride", "-A", "password", "--pwfile", "password", "-E", "UTF8", "--locale", "C", "--no-sync").CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	p.Start()
	return p
}

func findPrograms(tb testing.TB) (dir string) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		tb.Fatal("PostgreSQL's initdb is not on PATH: `make test` installs it")
	}
	return filepath.Dir(debian[len(debian)-1])
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), args...)
	cmd.Dir = p.dir
	check(p.tb, confine(cmd))
	return cmd
}

// Start starts the server again, on the same port and data.
func (p *Postgres) Start() {
	p.tb.Helper()
	p.server = p.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "", "-c", "max_connections=300")
	check(p.tb, p.server.Start())
	db := Open(p.tb, p.url("postgres"))
	redistest.Eventually(p.tb, "PostgreSQL to answer", func() bool { return db.PingContext(p.tb.Context()) == nil })
}

// Crash stops the server with no checkpoint.
func (p *Postgres) Crash() {
	if p.server != nil {
		check(p.tb, p.server.Process.Signal(syscall.SIGQUIT))
		_ = p.server.Wait() // it was told to fail
		p.server = nil
	}
}

func (p *Postgres) url(name string) string {
	return "postgres://stride:" + Password + "@127.0.0.1:" + p.port + "/" + name + "?sslmode=disable"
}

// NewDatabase returns the URL of an empty database.
func (p *Postgres) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := "db" + strings.ToLower(rand.Text())
	_, err := Open(tb, p.url("postgres")).ExecContext(tb.Context(), "CREATE DATABASE "+name+" TEMPLATE template0")
	check(tb, err)
	return p.url(name)
}

// Open returns a database that is closed with the test.
func Open(tb testing.TB, url string) *sql.DB {
	tb.Helper()
	db, err := database.Open(url)
	check(tb, err)
	tb.Cleanup(func() { _ = db.Close() })
	return db
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
