package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/stride/stride/internal/action/httpcall"
	"github.com/stride/stride/internal/action/redact"
	"github.com/stride/stride/internal/config/address"
)

const (
	// mailTimeout is for the login, and for each mail. It is long, since a mail that
	// is given up on may arrive all the same, and is then sent twice.
	mailTimeout = 45 * time.Second
	dialTimeout = 10 * time.Second
	quitTimeout = time.Second

	codeLoginRequired = 530
)

// mailServer is a checked smtp:// or smtps:// URL.
type mailServer struct {
	host, user, password string
	port                 int
	implicitTLS          bool
	startTLS             mail.TLSPolicy
	from                 *netmail.Address
	domain               string // for people with no known address
	redactor             *redact.Redactor
}

func newMailServer(target *url.URL) (*mailServer, error) {
	s := &mailServer{host: target.Hostname(), user: target.User.Username(), implicitTLS: target.Scheme == "smtps"}
	s.password, _ = target.User.Password()
	s.redactor = redact.New(s.password)
	if !isAddress(s.user) { // a server that names an address is most likely naming a recipient
		s.redactor = redact.New(httpcall.SecretsOfLogin(s.user, s.password)...)
	}
	// A plus sign is part of an address far more often than it stands for a space.
	query, err := url.ParseQuery(strings.ReplaceAll(target.RawQuery, "+", "%2B"))
	if err != nil || strings.Trim(target.Path, "/") != "" {
		return nil, errBadURL
	}
	for name, values := range query {
		if name != "from" && name != "domain" && name != "tls" || len(values) > 1 {
			return nil, errors.New("the URL's parameters are from, domain and tls, each at most once")
		}
	}
	if s.from, err = netmail.ParseAddress(query.Get("from")); err != nil {
		return nil, errors.New("the URL needs a sender, as in ?from=stride@example.com")
	}
	if s.domain = query.Get("domain"); s.domain != "" && !isAddress("x@"+s.domain) {
		return nil, errors.New("domain: expected one such as example.com")
	}
	if err := s.chooseTLS(query.Get("tls")); err != nil {
		return nil, err
	}
	return s, s.choosePort(target.Port())
}

func (s *mailServer) chooseTLS(mode string) error {
	local := address.IsLocal(s.host)
	switch {
	case s.implicitTLS && mode != "":
		return errors.New("tls: smtps:// always uses it, so leave the parameter out")
	case mode == "none" && s.user != "" && !local:
		return errors.New("tls=none would send the password in the clear")
	case s.implicitTLS, mode == "none", mode == "" && local:
		s.startTLS = mail.NoTLS
	case mode == "", mode == "starttls":
		s.startTLS = mail.TLSMandatory
	default:
		return errors.New("tls: expected starttls or none")
	}
	return nil
}

func (s *mailServer) choosePort(given string) error {
	usual := mail.DefaultPortTLS
	if s.implicitTLS {
		usual = mail.DefaultPortSSL
	} else if s.startTLS == mail.NoTLS {
		usual = mail.DefaultPort
	}
	port, err := strconv.ParseUint(cmp.Or(given, strconv.Itoa(usual)), 10, 16)
	if s.port = int(port); err != nil || port == 0 {
		return errors.New("the port must be from 1 to 65535")
	}
	return nil
}

// session is one connection, which closes when the context of its dial ends.
type session struct {
	client *mail.Client
	conn   *smtp.Client
}

func (s *mailServer) dial(ctx context.Context) (*session, error) {
	options := []mail.Option{
		mail.WithPort(s.port), mail.WithTLSPolicy(s.startTLS), mail.WithoutNoop(), mail.WithoutRset(),
		mail.WithTimeout(mailTimeout),
		// go-mail neither watches a context once connected nor closes after a failed greeting.
		mail.WithDialContextFunc(func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(dialing, network, address)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			if s.implicitTLS {
				return tls.Client(conn, &tls.Config{ServerName: s.host}), nil
			}
			return conn, nil
		}),
	}
	if s.user != "" {
		options = append(options, mail.WithUsername(s.user), mail.WithPassword(s.password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	client, err := mail.NewClient(s.host, options...)
	if err != nil {
		return nil, err
	}
	conn, err := client.DialToSMTPClientWithContext(ctx)
	return &session{client, conn}, err
}

func (s *session) send(message *mail.Msg) error { return s.client.SendWithSMTPClient(s.conn, message) }

// quit is a courtesy: the server has answered for every mail by then.
func (s *session) quit() {
	_ = s.conn.UpdateDeadline(quitTimeout)
	_ = s.client.CloseWithSMTPClient(s.conn)
}

// refusesChannel reports whether the server wants a login or another sender, and
// so would refuse a mail to anyone.
func refusesChannel(err error) bool {
	sending, ok := errors.AsType[*mail.SendError](err)
	return ok && (sending.Reason == mail.ErrSMTPMailFrom && sending.ErrorCode()/100 == 5 || sending.ErrorCode() == codeLoginRequired)
}

// brokeOff reports whether the connection failed during a mail.
func brokeOff(err error) bool {
	sending, ok := errors.AsType[*mail.SendError](err)
	return ok && sending.ErrorCode() == 0
}

// replyCode returns the SMTP reply behind an error, or 0 if there was none.
func replyCode(err error) int {
	if sending, ok := errors.AsType[*mail.SendError](err); ok {
		return sending.ErrorCode()
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}
