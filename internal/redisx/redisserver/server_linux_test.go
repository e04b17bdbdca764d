package redisserver_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stride/stride/internal/redisx/redisserver"
)

// The server holds its directory for as long as it lives, so a second start
// shows whether it does.
func TestServerHoldsItsDirectoryUntilItsParentIsKilled(t *testing.T) {
	const dirVariable = "REDISSERVER_TEST_DIR"
	if dir := os.Getenv(dirVariable); dir != "" {
		server, _ := start(t, redisserver.Config{Dir: dir})
		fmt.Println("started")
		<-server.Exited()
		return
	}
	config := redisserver.Config{Dir: t.TempDir()}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), dirVariable+"="+config.Dir)
	output, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(output).ReadString('\n'); line != "started\n" {
		t.Fatalf("the parent printed %q: %v", line, err)
	}
	if _, err := redisserver.Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("a second server on one directory: %v", err)
	}
	_, _ = parent.Process.Kill(), parent.Wait()
	start(t, config)
}
