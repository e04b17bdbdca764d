package step

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

// CallbackToken names one visit of a node, by its call's Key. Like the
// idempotency key, it is the same on every attempt.
func CallbackToken(run string, path int, key string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(path) + " " + Nonce("callback", key) + " " + run))
}

// Callback finishes a call from outside. It may come before the action has
// even returned.
type Callback struct {
	Token  string
	Actor  string
	Result json.RawMessage
	// Failure fails the attempt instead. It is retried only with Retry.
	Failure *flow.Failure
	Retry   bool
}

// Target returns the run and the path that the token names.
func (in Callback) Target() (run string, path int, err error) {
	text, badText := base64.RawURLEncoding.DecodeString(in.Token)
	parts := append(strings.SplitN(string(text), " ", 3), "", "")
	path, badPath := strconv.Atoi(parts[0])
	if cmp.Or(badText, badPath) != nil || parts[2] == "" {
		return "", 0, fmt.Errorf("callback token %w", flow.ErrNotFound)
	}
	return parts[2], path, nil
}

func (in Callback) take(st *stepper) error {
	_, id, err := in.Target()
	if err != nil {
		return err
	}
	p := st.path(id)
	waits := p != nil && (p.Phase == deferred || p.Phase == running || p.Phase == delayed && in.Failure == nil ||
		p.Phase == blocked && p.Incident.Result == nil && in.Failure == nil)
	if !waits || st.node(p) == nil || callOf(p, st.node(p)) == nil || CallbackToken(st.ID, p.ID, st.visitKey(p)) != in.Token {
		return fmt.Errorf("%w: run %q no longer waits for this callback", flow.ErrConflict, st.ID)
	}
	st.revoke(p)
	st.emitOn(p, flow.Event{Type: flow.NodeCalledBack, Actor: in.Actor})
	report := Report{Failure: in.Failure, Permanent: !in.Retry}
	if in.Failure == nil {
		report.Result = orNull(in.Result)
	}
	st.takeCall(p, st.node(p), &report)
	if st.Members == 1 { // the revoked task may have been all that the superstep waited for
		st.closeSuperstep()
	}
	return nil
}
