package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/config/address"
)

const (
	defaultAddress = "127.0.0.1:8480"
	defaultURL     = "http://" + defaultAddress
)

// connection holds the flags that say which scheduler to call, and as whom.
type connection struct {
	URL    string   `env:"STRIDE_URL" placeholder:"URL" help:"The scheduler's address: that of stride dev in this directory, or else http://127.0.0.1:8480."`
	Token  string   `env:"STRIDE_TOKEN" placeholder:"TOKEN" help:"The token to call it with. Prefer the variable: other users can see a flag."`
	As     string   `placeholder:"NAME" help:"The person to act for."`
	Groups []string `placeholder:"GROUP" help:"The groups that this person is in."`
}

func (c *connection) remote() (*remote, error) {
	actor, err := c.actor()
	if err != nil {
		return nil, err
	}
	devURL := devAddress()
	base := cmp.Or(strings.TrimRight(strings.TrimSpace(c.URL), "/"), devURL, defaultURL)
	if _, ok := address.Base(base); !ok {
		return nil, errors.New("STRIDE_URL (or --url) must be an address such as " + defaultURL) // it may hold a secret
	}
	token := strings.TrimSpace(c.Token)
	if token == "" && base == devURL {
		token = readDevFile(tokenFile)
	}
	return &remote{base: base, token: token, actor: actor}, nil
}

func (c *connection) actor() (flow.Actor, error) {
	if c.As == "" && len(c.Groups) > 0 {
		return flow.Actor{}, errors.New("--groups needs --as NAME, to say who is in them")
	}
	return flow.Actor{Name: c.As, Groups: c.Groups}, nil
}
