package api_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/mailtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/worker"
)

const invoice = `name: invoice
start: check
nodes:
  check:
    type: approval
    assignees: ["user:ann", "group:finance"]
    rule: all
    channel: mail
    title: "Pay ${vendor}"
    with: {amount: "${amount}", lines: [{item: desk, count: 2}]}
    form:
      type: object
      required: [limit]
      properties:
        limit: {type: number, minimum: 1, title: Spending limit}
        note: {type: string}
        urgent: {type: boolean}
        centre: {enum: [R&D, 7]}
        tags: {type: array}
`

// office is a stack that has mailed ann and fay about the run "a".
type office struct {
	*stack
	browser  apitest.Caller
	ann, fay string // the paths of their links
	fayToken holder
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	s, server := startScheduler(t, apitest.Token), mailtest.Start(t)
	background(t, func(ctx context.Context) error {
		return worker.Run(ctx, worker.Config{
			RedisURL: s.redis.URL(), Logger: slog.New(slog.DiscardHandler), PublicURL: "http://" + s.addr,
			Channels: map[string]worker.Channel{"mail": {URL: server.URL() + "&domain=example.com"}},
		})
	})
	o := &office{stack: s, browser: s.With("Authorization"), fayToken: s.token("fay", flow.RoleApprover, "finance")}
	s.Put("/v1/workflows/invoice", invoice).Want(http.StatusOK)
	settle(s.As("bob"), `{"workflow": "invoice", "id": "a", "input": {"vendor": "<script>x</script>\u202e", "amount": 9000.10}}`)
	redistest.Eventually(t, "two mails", func() bool { return len(server.Mails()) == 2 })
	paths := map[string]string{}
	for _, mail := range server.Mails() {
		paths[mail.To[0].Address] = strings.TrimPrefix(regexp.MustCompile(`http://\S+`).FindString(mail.Text), "http://"+s.addr)
	}
	o.ann, o.fay = paths["ann@example.com"], paths["fay@example.com"]
	return o
}

func (o *office) submit(path string, fields ...string) apitest.Reply {
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Set(fields[i], fields[i+1])
	}
	return o.browser.Post(path, values.Encode())
}

func lacks(t *testing.T, reply apitest.Reply, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(reply.Body, text) {
			t.Errorf("the page holds %q", text)
		}
	}
}

func TestDecidingFromAMail(t *testing.T) {
	o := newOffice(t)
	o.browser.Send(http.MethodHead, o.ann, nil).Want(http.StatusOK)
	page := o.browser.Get(o.ann+"?decision=approve&data.limit=5").Want(http.StatusOK,
		"Pay &lt;script&gt;", "<dd>bob</dd>", "9000.10", "desk", "Spending limit", `name="data.tags"`, `value="return"`)
	lacks(t, page, "<script", "\u202e", strings.TrimPrefix(o.ann, link.Path))
	style := sha256.Sum256([]byte(regexp.MustCompile(`(?s)<style>(.*)</style>`).FindStringSubmatch(page.Body)[1]))
	for name, want := range map[string]string{
		"Content-Security-Policy": "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(style[:]),
		"Referrer-Policy":         "no-referrer", "Cache-Control": "no-store", "Content-Type": "text/html",
	} {
		if got := page.Header.Get(name); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", name, got)
		}
	}
	approval := "/v1/approvals/" + o.onlyApproval("a")
	o.Get(approval).Want(http.StatusOK, `"votes":[]`)

	o.submit(o.ann, "decision", "approve", "data.limit", "1,5", "data.urgent", "false", "data.tags", "[", "comment", "</textarea>").
		Want(http.StatusUnprocessableEntity, `value="1,5"`, "write a number", "tags: ", `value="false" selected`, "&lt;/textarea&gt;</textarea>")
	o.submit(o.ann, "decision", "approve", "data.limit", "0").Want(http.StatusUnprocessableEntity, "minimum", "<form")
	o.submit(o.ann, "decision", "approve").Want(http.StatusUnprocessableEntity, "limit", "<form")
	o.submit(o.ann, "decision", "claim").Want(http.StatusUnprocessableEntity, "choose Approve")
	o.submit(o.ann, "decision", "reject", "data.note", "x").Want(http.StatusUnprocessableEntity, "clear them")
	done := o.submit(o.ann, "decision", "approve", "comment", "one\r\ntwo", "data.limit", " 12345678901234567890.10 ", "data.note", "007",
		"data.urgent", "false", "data.centre", `"R&D"`, "data.tags", `["a"]`).Want(http.StatusOK, "You approved")
	lacks(t, done, "<form")
	o.Get(approval).Want(http.StatusOK, `"actor":"ann"`, `"comment":"one\ntwo"`,
		`"data":{"centre":"R&D","limit":12345678901234567890.10,"note":"007","tags":["a"],"urgent":false}`)
	lacks(t, o.submit(o.ann, "decision", "reject").Want(http.StatusConflict, "has been used"), "9000")

	o.browser.Get(o.fay).Want(http.StatusOK, "<strong>ann</strong> approved")
	o.submit(o.fay, "decision", "return", "comment", "why two?").Want(http.StatusOK, "You returned")
	o.Get("/v1/runs/a").Want(http.StatusOK, `"kind":"resubmit"`, "why two?")
	if _, signature, _ := strings.Cut(o.ann, "."); o.log.has(signature) || !o.log.has("actor=ann") {
		t.Error("the log should name who decided, and not their link")
	}
}

func TestLinksThatNoLongerWork(t *testing.T) {
	o := newOffice(t)
	id := o.onlyApproval("a")
	refusal := func(path string, status int, heading string, hidden ...string) {
		t.Helper()
		lacks(t, o.browser.Get(path).Want(status, heading), append(hidden, "<form")...)
		o.submit(path, "decision", "reject").Want(status, heading)
	}
	for _, path := range []string{o.ann[:len(o.ann)-1], o.ann + "/", link.Path} {
		refusal(path, http.StatusNotFound, "not valid", "9000")
	}
	e, err := engine.Open(t.Context(), o.redis.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	old, err := link.Sign(t.Context(), &e.Store.Auth, link.Link{ID: "old", Approval: id, Actor: flow.Actor{Name: "ann"}, Expires: time.Now().Add(-time.Hour)})
	if err != nil {
		t.Fatal(err)
	}
	refusal(link.Path+old, http.StatusForbidden, "has expired", "9000")
	o.Send(http.MethodDelete, "/v1/tokens/"+o.fayToken.ID, nil).Want(http.StatusNoContent)
	refusal(o.fay, http.StatusForbidden, "revoked", "9000")
	o.As("ann").Post(fmt.Sprintf("/v1/approvals/%s/transfer", id), `{"to": "dan"}`).Want(http.StatusOK)
	refusal(o.ann, http.StatusForbidden, "not waiting for you")
	o.As("dan").Post(fmt.Sprintf("/v1/approvals/%s/reject", id), "").Want(http.StatusOK)
	refusal(o.ann, http.StatusConflict, "already settled")
	o.browser.Get(o.ann).Want(http.StatusConflict, "<strong>dan</strong> rejected")
}
