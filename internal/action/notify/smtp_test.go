package notify

import (
	"encoding/base64"
	"log/slog"
	"net/textproto"
	"net/url"
	"strings"
	"testing"

	"github.com/wneessen/go-mail"

	"github.com/stride/stride/flow"
)

func TestOnlyLoopbackGoesWithoutTLSUnasked(t *testing.T) {
	for raw, want := range map[string]mailServer{
		"smtp://mail.test?":           {port: 587, startTLS: mail.TLSMandatory},
		"smtp://localhost.test:25?":   {port: 25, startTLS: mail.TLSMandatory},
		"smtp://mail.test?tls=none&":  {port: 25, startTLS: mail.NoTLS},
		"smtp://localhost:1025?":      {port: 1025, startTLS: mail.NoTLS},
		"smtp://[::1]?":               {port: 25, startTLS: mail.NoTLS},
		"smtps://ann:pass@mail.test?": {port: 465, startTLS: mail.NoTLS, implicitTLS: true},
	} {
		target, _ := url.Parse(raw + "from=a+b@c.test")
		s, err := newMailServer(target)
		if err != nil || s.port != want.port || s.startTLS != want.startTLS || s.implicitTLS != want.implicitTLS || s.from.Address != "a+b@c.test" {
			t.Errorf("%s: %+v: %v", raw, s, err)
		}
	}
}

func TestAServersReplyLosesLinksAndThePassword(t *testing.T) {
	target, _ := url.Parse("smtp://AKIA0123456789:hunter22@mail.test?from=a@a.test")
	server, _ := newMailServer(target)
	plain := base64.StdEncoding.EncodeToString([]byte("\x00AKIA0123456789\x00hunter22"))
	text := (&mailer{server: server}).describe(&textproto.Error{
		Code: 554, Msg: "blocked https://a.test/decide/abc.def here, of AKIA0123456789 with hunter22 in " + plain,
	})
	if !strings.Contains(text, "/decide/[redacted] here, of [redacted] with [redacted] in") || strings.Contains(text, plain[len(plain)-12:]) {
		t.Error(text)
	}
}

func TestMailToAnotherMachineHasNoLinkToLoopback(t *testing.T) {
	quiet := slog.New(slog.DiscardHandler)
	n, _ := New(nil, "", quiet)
	target, _ := url.Parse("smtp://mail.test?from=a@a.test")
	server, _ := newMailServer(target)
	message, err := n.newMailer("mail", server, quiet).compose(t.Context(), "id",
		&flow.Notification{Type: flow.NotifyRequested}, &recipient{address: "ann@a.test", decides: true})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if _, err := message.WriteTo(&text); err != nil || strings.Contains(text.String(), "127.0.0.1") || !strings.Contains(text.String(), "inbox") {
		t.Errorf("%v: %s", err, &text)
	}
}
