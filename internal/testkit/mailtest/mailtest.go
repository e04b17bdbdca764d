// Package mailtest gives each test a real mail server of its own: mailpit.
package mailtest

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/testkit/redistest"
)

// portTries bounds how often a free port may be lost before mailpit binds it.
const portTries = 5

// Server is a mailpit on loopback that lives as long as its test.
type Server struct {
	Addr string // of SMTP

	tb  testing.TB
	api string
}

// Start runs an empty server with more of mailpit's flags, and fails the test if it cannot.
func Start(tb testing.TB, flags ...string) *Server {
	tb.Helper()
	program, err := exec.LookPath("mailpit")
	if err != nil {
		tb.Fatal("mailpit is not on PATH: `make test` installs it into .tools/mailpit/bin")
	}
	for try := 1; ; try++ {
		s := &Server{tb: tb, Addr: freeAddr(tb), api: freeAddr(tb)}
		output, ready := s.launch(program, flags)
		if ready {
			return s
		}
		if try == portTries || !strings.Contains(output, "in use") {
			tb.Fatalf("mailpit exited:\n%s", output)
		}
	}
}

func freeAddr(tb testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (s *Server) launch(program string, flags []string) (output string, ready bool) {
	dir := s.tb.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		s.tb.Fatal(err)
	}
	defer log.Close()
	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, append([]string{
		"--smtp", s.Addr, "--listen", s.api, "--database", filepath.Join(dir, "mail.db"),
		"--disable-version-check", "--smtp-disable-rdns", "--enable-chaos",
	}, flags...)...)
	cmd.Env = []string{} // a developer's own MP_* settings could relay the mail
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		kill()
		s.tb.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait(); kill() }()
	s.tb.Cleanup(func() { kill(); <-exited })
	redistest.Eventually(s.tb, "mailpit to listen", func() bool {
		return ctx.Err() != nil || listens(s.Addr) && listens(s.api)
	})
	written, _ := os.ReadFile(log.Name()) // only for a message
	return string(written), ctx.Err() == nil
}

func listens(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

// URL returns a channel's URL for this server, to which parameters can be added with &.
func (s *Server) URL() string { return "smtp://" + s.Addr + "?from=stride@example.com" }

// Mail is a message that the server has accepted.
type Mail struct {
	ID, MessageID       string
	To, Cc, Bcc         []struct{ Address string }
	Subject, Text, HTML string
}

var linkToken = regexp.MustCompile(`(?m)^http\S+` + link.Path + `(\S+)`)

// LinkToken returns the token of the mail's decision link, or "".
func (m Mail) LinkToken() string {
	if match := linkToken.FindStringSubmatch(m.Text); match != nil {
		return match[1]
	}
	return ""
}

// Mails returns what has arrived, oldest first.
func (s *Server) Mails() []Mail {
	s.tb.Helper()
	var list struct{ Messages []Mail }
	s.call(http.MethodGet, "messages?limit=500", "", &list)
	for i, summary := range list.Messages {
		s.call(http.MethodGet, "message/"+summary.ID, "", &list.Messages[i])
	}
	slices.Reverse(list.Messages)
	return list.Messages
}

// RefuseRecipients answers every recipient with an SMTP error code; 0 ends that.
func (s *Server) RefuseRecipients(code int) {
	s.tb.Helper()
	triggers := map[string]map[string]int{}
	if code != 0 {
		triggers["Recipient"] = map[string]int{"ErrorCode": code, "Probability": 100}
	}
	body, _ := json.Marshal(triggers) // cannot fail
	s.call(http.MethodPut, "chaos", string(body), new(struct{}))
}

func (s *Server) call(method, path, body string, into any) {
	s.tb.Helper()
	request, err := http.NewRequestWithContext(s.tb.Context(), method, "http://"+s.api+"/api/v1/"+path, strings.NewReader(body))
	if err != nil {
		s.tb.Fatal(err)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.tb.Fatal(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err := errors.Join(err, json.Unmarshal(reply, into)); err != nil || response.StatusCode != http.StatusOK {
		s.tb.Fatalf("mailpit: %s %s: %s %s: %v", method, path, response.Status, reply, err)
	}
}
