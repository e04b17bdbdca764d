package notify

import (
	"errors"
	"net/textproto"
	"net/url"
	"strings"
	"testing"

	"github.com/wneessen/go-mail"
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
	var problems troubles
	problems.add("", &textproto.Error{Code: 554, Msg: "blocked https://a.test/decide/abc.def here"})
	problems.add("", errors.New("wrong password hunter22"))
	text := (&mailer{server: &mailServer{password: "hunter22"}}).failure(problems).Error()
	if !strings.Contains(text, "/decide/[redacted] here") || strings.Contains(text, "hunter22") {
		t.Error(text)
	}
}
