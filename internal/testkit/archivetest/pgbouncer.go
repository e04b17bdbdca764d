package archivetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/internal/testkit/redistest"
)

// Each transaction gets a server connection with nothing left of the last, which
// shows at once what a busy pooler would show by chance.
const pgbouncerSettings = `[databases]
* = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
server_reset_query = DISCARD ALL
server_reset_query_always = 1
`

// Pooled starts a PgBouncer in transaction mode, and returns a database's URL through it.
func (p *Postgres) Pooled(url string) string {
	p.tb.Helper()
	installed, err := exec.LookPath("pgbouncer")
	if err != nil {
		p.tb.Fatal("pgbouncer is not on PATH: `make test` installs it")
	}
	program, err := os.ReadFile(installed) // the user that runs it may not reach it where it is
	check(p.tb, err)
	port, err := redisserver.FreePort(p.tb.Context())
	check(p.tb, err)
	check(p.tb, os.WriteFile(filepath.Join(p.dir, "pgbouncer"), program, 0o755))
	check(p.tb, os.WriteFile(filepath.Join(p.dir, "users"), fmt.Appendf(nil, "%q %q\n", "stride", Password), 0o644))
	check(p.tb, os.WriteFile(filepath.Join(p.dir, "pgbouncer.ini"), fmt.Appendf(nil, pgbouncerSettings, p.port, port), 0o644))

	var pooler *exec.Cmd
	// A process that another test forks while the program is being written keeps it busy for a moment.
	redistest.Eventually(p.tb, "PgBouncer to start", func() bool {
		pooler = exec.Command("./pgbouncer", "pgbouncer.ini")
		pooler.Dir = p.dir
		check(p.tb, confine(pooler))
		return pooler.Start() == nil
	})
	p.tb.Cleanup(func() {
		check(p.tb, pooler.Process.Kill())
		_ = pooler.Wait() // it was killed
	})
	url = strings.Replace(url, ":"+p.port+"/", ":"+strconv.Itoa(port)+"/", 1)
	db := Open(p.tb, url)
	redistest.Eventually(p.tb, "PgBouncer to answer", func() bool { return db.PingContext(p.tb.Context()) == nil })
	return url
}
