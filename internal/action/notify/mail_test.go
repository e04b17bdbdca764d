//go:debug x509usefallbackroots=1

package notify_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/mailtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func mailRig(t *testing.T, url string) *rig {
	r := newRig(t, map[string]notify.Channel{"mail": {URL: url}})
	r.store = stridetest.Must(store.Open(t.Context(), redistest.Start(t).URL()))(t)
	r.Auth, r.Deliveries = &r.store.Auth, &r.store.Deliveries
	t.Cleanup(func() { _ = r.store.Close() })
	return r
}

func (r *rig) token(name string, role flow.Role, email string, groups ...string) string {
	token, _, err := r.store.Auth.CreateToken(r.t.Context(), flow.Token{Name: name, Role: role, Email: email, Groups: groups})
	if err != nil {
		r.t.Fatal(err)
	}
	return token.ID
}

func (r *rig) open(m mailtest.Mail) link.Link {
	r.t.Helper()
	return stridetest.Must(link.Open(r.t.Context(), r.Auth, m.LinkToken()))(r.t)
}

func request(to ...string) flow.Notification {
	return flow.Notification{
		Type: flow.NotifyRequested, Channel: "mail", To: to, Run: "r", Workflow: "purchase", Starter: "sam",
		Approval: "r~4", Title: "A laptop", Data: json.RawMessage(`{"amount":1200.50,"why":"mine\nbroke"}`),
	}
}

func requireMails(t *testing.T, server *mailtest.Server, count int) []mailtest.Mail {
	t.Helper()
	mails := server.Mails()
	if len(mails) != count {
		t.Fatalf("want %d mails, got %+v", count, mails)
	}
	return mails
}

func TestEachPersonGetsOneMailAndOnlyDecidersALink(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r := mailRig(t, server.URL()+"&domain=corp.test")
	ann := r.token("ann", flow.RoleApprover, "ann@home.test", "finance", "audit", "golf")
	r.token("sam", flow.RoleApprover, "sam@home.test", "finance")
	r.token("vic", flow.RoleViewer, "vic@home.test", "finance")
	r.token("ned", flow.RoleApprover, "", "finance", "legal")
	note := request("user:ann", "group:finance", "group:audit", "group:legal", "user:bob", "user:cy@else.test", "ANN@home.test")
	note.Deadline = new(time.Now().Add(time.Hour).UTC().Truncate(time.Second))
	r.send("k", note)

	got := map[string]flow.Actor{}
	for _, m := range requireMails(t, server, 6) {
		got[m.To[0].Address] = flow.Actor{}
		if m.LinkToken() == "" && !strings.Contains(m.HTML, link.Path) {
			continue
		}
		l := r.open(m)
		got[m.To[0].Address] = l.Actor
		if l.Approval != "r~4" || !l.Expires.Equal(*note.Deadline) || reflect.DeepEqual(l.Tokens, []string{ann}) != (l.Actor.Name == "ann") ||
			!strings.Contains(m.HTML, `href="https://stride.test/app/decide/`+m.LinkToken()) {
			t.Errorf("%+v in %s", l, m.HTML)
		}
	}
	want := map[string]flow.Actor{
		"ann@home.test": {Name: "ann", Groups: []string{"audit", "finance"}},
		"bob@corp.test": {Name: "bob"}, "cy@else.test": {Name: "cy@else.test"},
		"sam@home.test": {}, "vic@home.test": {}, "legal@corp.test": {},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestACopyReadsWellAndHasNoLink(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	note := request("user:ann@a.test")
	note.Type = flow.NotifyCopied
	mailRig(t, server.URL()).send("k", note)
	const want = `A laptop

You are copied in on this request. There is nothing for you to do.

  Requested by: sam

  amount: 1200.50
  why: mine
    | broke

Sent by Stride for workflow purchase, run r.
`
	if m := requireMails(t, server, 1)[0]; m.Subject != "For your information: A laptop" || strings.ReplaceAll(m.Text, "\r", "") != want {
		t.Errorf("%s\n%s", m.Subject, m.Text)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	outcome := mailRig(t, server.URL()+"&domain=a.test").attempt("k", flow.Notification{
		Type: flow.NotifyMessage, Channel: "mail", To: []string{"Ann <ann@a.test>", "user:x\r\nBcc: eve", "user:eve@a.test,bob"},
		Data: json.RawMessage(`{"subject":"Hi\r\nBcc: eve@a.test =?utf-8?q?x?=","text":"<b>Zoë</b>\n.\nend","<i>":"<img src=x>"}`),
	})
	requireFailure(t, outcome, true, `no address for ["user:x\r\nBcc: eve" "user:eve@a.test,bob"]`)
	m := requireMails(t, server, 1)[0]
	if strings.ReplaceAll(m.Subject, "\u2060", "") != "Hi Bcc: eve@a.test =?utf-8?q?x?=" || len(m.To)+len(m.Cc)+len(m.Bcc) != 1 ||
		!strings.Contains(m.Text, "<b>Zoë</b>\r\n.\r\nend") || !strings.Contains(m.HTML, "&lt;b&gt;Zoë") ||
		strings.Contains(m.HTML, "<i>") || strings.Contains(m.HTML, "<img") {
		t.Errorf("%+v", m)
	}
}

func TestARepeatedMailHasTheSameIDs(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r := mailRig(t, server.URL())
	for _, key := range []string{"a", "a", "b"} {
		r.send(key, request("user:ann@a.test"))
		// As if the worker had died before it could record the mail.
		r.store.Pool.Del(t.Context(), r.store.Pool.Keys(t.Context(), "stride:delivered:*").Val()...)
	}
	messages, links := map[string]bool{}, map[string]bool{}
	for _, m := range requireMails(t, server, 3) {
		messages[m.MessageID], links[r.open(m).ID] = true, true
	}
	if len(messages) != 2 || len(links) != 2 {
		t.Errorf("messages %v, links %v", messages, links)
	}
}

func TestAnAttemptWhoseReportWasLostMailsNobodyTwice(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r := mailRig(t, server.URL())
	for range 2 {
		r.send("k", request("user:ann@a.test"))
	}
	requireMails(t, server, 1)
}

func TestAFullRedisCostsNobodyASecondMail(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r := mailRig(t, server.URL())
	stridetest.Must(r.store.Pool.ConfigSet(t.Context(), "maxmemory", "1").Result())(t)
	for range 2 {
		r.send("k", request("ann@a.test"))
	}
	requireMails(t, server, 1)
}

func TestARefusedLoginIsRetriedAndLoggedAndOpensTheBreaker(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t, append(secureFlags(t), "--smtp-require-starttls")...)
	for user, code := range map[string]string{"ann:hunter22@": "535", "": "530"} {
		r := mailRig(t, "smtp://"+user+server.Addr+"?from=a@a.test&tls=starttls")
		for range 10 {
			requireFailure(t, r.attempt("k", request("user:ann@a.test")), false, code)
		}
		requireFailure(t, r.attempt("k", request("user:ann@a.test")), false, "is open")
		if log := r.log.String(); !strings.Contains(log, code) || !strings.Contains(log, "channel=mail") || strings.Contains(log, "hunter22") {
			t.Errorf("the log: %s", log)
		}
	}
}

func TestOnesTroubleKeepsNoMailFromOthers(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t, "--smtp-allowed-recipients", `@a\.test$`)
	outcome := mailRig(t, server.URL()).attempt("k", request("group:nobody", "user:gone@b.test", "user:ann@a.test"))
	requireFailure(t, outcome, true, `no address for ["group:nobody"]`)
	requireFailure(t, outcome, true, "gone@b.test: sending SMTP RCPT TO command: 550")
	requireMails(t, server, 1)
}

func TestARetryMailsOnlyThoseWhoWereNotReached(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t, "--smtp-allowed-recipients", `@a\.test$`)
	r := mailRig(t, server.URL())
	note := request("user:ann@a.test", "user:bob@a.test", "user:nobody")
	server.RefuseRecipients(451)
	requireFailure(t, r.attempt("k", note), false, "451")
	server.RefuseRecipients(0)

	// A link cannot be signed while its key is of the wrong type, which stops an attempt halfway.
	note.To = append([]string{"first@a.test"}, note.To...)
	r.store.Pool.Del(t.Context(), "stride:link_key")
	r.store.Pool.LPush(t.Context(), "stride:link_key", "x")
	requireFailure(t, r.attempt("k", note), false, "WRONGTYPE")
	requireMails(t, server, 1)
	r.store.Pool.Del(t.Context(), "stride:link_key")
	requireFailure(t, r.attempt("k", note), true, "no address")
	requireMails(t, server, 3)
	for _, key := range r.store.Pool.Keys(t.Context(), "stride:delivered:*").Val() {
		if left := r.store.Pool.TTL(t.Context(), key).Val(); left <= 0 || left > time.Hour {
			t.Errorf("%s stays for %v", key, left)
		}
	}
}

func TestALostConnectionIsRetried(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(nil)
	defer server.Close()
	go func() {
		if conn, err := server.Listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	outcome := mailRig(t, "smtp://"+server.Listener.Addr().String()+"?from=a@a.test").attempt("k", request("user:ann@a.test"))
	if requireFailure(t, outcome, false, `channel "mail"`); outcome.Failure.Kind != flow.FailureNetwork {
		t.Errorf("%+v", outcome.Failure)
	}
}

var trustOnce sync.Once

// secureFlags has mailpit ask for a password, and use httptest's certificate,
// which is for 127.0.0.1 and not for localhost.
func secureFlags(t *testing.T) (flags []string) {
	source := httptest.NewTLSServer(nil)
	source.Close()
	trustOnce.Do(func() {
		roots := x509.NewCertPool()
		roots.AddCert(source.Certificate())
		x509.SetFallbackRoots(roots)
	})
	key := stridetest.Must(x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey))(t)
	for flag, content := range map[string][]byte{
		"--smtp-tls-cert":  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}),
		"--smtp-tls-key":   pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"--smtp-auth-file": []byte("ann:p/ssword\n"),
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		flags = append(flags, flag, path)
	}
	return flags
}

func TestTLSAndPasswords(t *testing.T) {
	t.Parallel()
	note := request("user:ann@a.test")
	for flag, form := range map[string]string{
		"--smtp-require-starttls": "smtp://USER@HOST?from=a@a.test&tls=starttls",
		"--smtp-require-tls":      "smtps://USER@HOST?from=a@a.test",
	} {
		server := mailtest.Start(t, append(secureFlags(t), flag)...)
		as := func(user, host string) *rig {
			return mailRig(t, strings.NewReplacer("USER", user, "HOST", host).Replace(form))
		}
		as("ann:p%2Fssword", server.Addr).send("k", note)
		requireFailure(t, as("ann:wrong", server.Addr).attempt("k", note), false, "535")
		requireFailure(t, as("ann:p%2Fssword", strings.Replace(server.Addr, "127.0.0.1", "localhost", 1)).attempt("k", note), false, "certificate")
		requireMails(t, server, 1)
	}
	plain := mailtest.Start(t)
	requireFailure(t, mailRig(t, plain.URL()+"&tls=starttls").attempt("k", note), false, "STARTTLS")
	requireMails(t, plain, 0)
}

func TestAProxyAndAStarterWhoMayDecideGetLinks(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r, note := mailRig(t, server.URL()), request("user:ann@a.test", "user:sam")
	note.AllowSelf = true
	r.token("sam", flow.RoleApprover, "sam@a.test")
	if err := r.store.Auth.SetProxy(t.Context(), flow.Proxy{Person: "ann@a.test", To: "bob@a.test", Until: time.Now().Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	r.send("k", note)
	var linked []string
	for _, m := range requireMails(t, server, 3) {
		linked = append(linked, r.open(m).Actor.Name)
	}
	if slices.Sort(linked); strings.Join(linked, " ") != "ann@a.test bob@a.test sam" {
		t.Errorf("links went to %v", linked)
	}
}

func TestNeitherALeaverNorTheStarterUnderAnotherNameGetsALink(t *testing.T) {
	t.Parallel()
	server := mailtest.Start(t)
	r := mailRig(t, server.URL())
	r.token("sam", flow.RoleApprover, "sam@a.test")
	if err := r.store.Auth.RevokeToken(t.Context(), r.token("lee@a.test", flow.RoleApprover, "")); err != nil {
		t.Fatal(err)
	}
	r.send("k", request("user:lee@a.test", "user:Sam@a.test"))
	for _, m := range requireMails(t, server, 2) {
		if strings.Contains(m.Text, link.Path) {
			t.Errorf("got %s", m.Text)
		}
	}
}
