package cli

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/tasks"
)

//go:embed samples
var samples embed.FS

// trafficEvery is the mean time between the orders that keep the charts moving.
const trafficEvery = 5 * time.Second

// showroom is `stride demo --serve`: a small firm's workflows, with work under way.
type showroom struct {
	*terminal
	api    *remote
	orders int
}

type demoLogin struct {
	Name   string    `json:"name"`
	Role   flow.Role `json:"role"`
	Groups []string  `json:"groups,omitempty"`
	Token  string    `json:"token,omitempty"`
	Link   string    `json:"link,omitempty"`
	about  string
}

func (s *showroom) serve(ctx context.Context, api *remote) error {
	s.api = api
	for _, stock := range []func(context.Context) error{s.publish, s.claimExpenses, s.proposeContracts, s.placeFirstOrders, s.greet} {
		if err := stock(ctx); err != nil {
			return err
		}
	}
	for redisx.Sleep(ctx, rand.N(2*trafficEvery)) {
		// A visitor may have published an order that takes other input.
		if err := s.order(ctx, fmt.Sprint(10115+rand.N(80000))); err != nil && ctx.Err() == nil {
			s.report(err)
		}
	}
	return nil
}

func (s *showroom) publish(ctx context.Context) error {
	files, _ := samples.ReadDir("samples") // they are in the binary
	for _, file := range files {
		source, _ := samples.ReadFile("samples/" + file.Name())
		workflow, err := flow.Parse(source)
		if err == nil {
			_, err = publish(ctx, s.api, workflow)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ask starts a run for a person, and has people decide on it in turn.
func (s *showroom) ask(ctx context.Context, person string, start startRequest, votes ...sampleVote) error {
	held := url.Values{"wait": {hold}}
	run, err := post[flow.Run](ctx, s.api.as(person), route(held, "runs"), start)
	for _, vote := range votes {
		if err == nil && len(run.value.WaitingOn) > 0 {
			_, err = decide(ctx, s.api.as(vote.person, vote.group), run.value.WaitingOn[0].ID, vote.verdict, decision{acting: acting{Comment: vote.comment}})
		}
		if err == nil {
			run, err = get[flow.Run](ctx, s.api, route(held, "runs", start.ID))
		}
	}
	return err
}

type sampleVote struct {
	person, group string
	verdict       flow.Verdict
	comment       string
}

func (s *showroom) claimExpenses(ctx context.Context) error {
	alice := func(verdict flow.Verdict, comment string) []sampleVote {
		return []sampleVote{{"alice", "managers", verdict, comment}}
	}
	for i, claim := range []struct {
		person, purpose, amount, category string
		votes                             []sampleVote
	}{
		{"bob", "Taxi from the airport", "38.40", "travel", nil},
		{"bob", "Keyboard and mouse", "164.00", "equipment", alice(flow.Approve, "Fine.")},
		{"chen", "Upgrade to business class", "1890.00", "travel", alice(flow.Reject, "Economy on flights under six hours, sorry.")},
		{"bob", "Dinner with a customer", "412.75", "meals", alice(flow.Return, "Which customer? Please add it to the purpose.")},
		{"priya", "Stand at the Hanover fair", "6400.00", "travel", alice(flow.Approve, "Agreed in the yearly plan.")},
		{"chen", "Train to the Munich office", "148.90", "travel", nil},
		{"priya", "Course in negotiation", "1250.00", "training", nil},
		{"omar", "Second monitor", "289.00", "equipment", nil},
		{"lena", "Lunch for the new starters", "176.30", "meals", nil},
		{"omar", "Hotel in Lisbon, three nights", "537.00", "travel", nil},
		{"lena", "First aid refresher", "95.00", "training", nil},
		{"bob", "Laptop for the test lab", "2349.00", "equipment", nil},
	} {
		input := fmt.Appendf(nil, `{"purpose":%q,"amount":%s,"category":%q}`, claim.purpose, claim.amount, claim.category)
		if err := s.ask(ctx, claim.person, startRequest{Workflow: "expense", ID: fmt.Sprint("exp-", 2041+i), Input: input}, claim.votes...); err != nil {
			return err
		}
	}
	return nil
}

func (s *showroom) proposeContracts(ctx context.Context) error {
	input := json.RawMessage(`{"supplier":"Northwind Logistics","yearly_cost":48000,"renews":true}`)
	return s.ask(ctx, "priya", startRequest{Workflow: "contract", ID: "contract-northwind", Input: input},
		sampleVote{"jonas", "legal", flow.Approve, "The notice period is now three months."})
}

// placeFirstOrders leaves some with no postcode, which end in an incident.
func (s *showroom) placeFirstOrders(ctx context.Context) error {
	return errors.Join(s.order(ctx, "20095"), s.order(ctx, ""), s.order(ctx, "80331"), s.order(ctx, ""), s.order(ctx, ""))
}

func (s *showroom) order(ctx context.Context, postcode string) error {
	customers := []string{"Bakery Sommer", "Okafor Design", "Lindqvist Marine", "Hotel Aurora", "Studio Tanaka"}
	s.orders++
	input := fmt.Appendf(nil, `{"customer":%q,"total":%d.%02d,"postcode":%q}`, customers[s.orders%len(customers)], 20+rand.N(900), rand.N(100), postcode)
	_, err := post[flow.Run](ctx, s.api, route(nil, "runs"), startRequest{Workflow: "order", ID: fmt.Sprint("order-", 7300+s.orders), Input: input})
	return err
}

func (s *showroom) greet(ctx context.Context) error {
	logins := []demoLogin{
		{Name: "dana", Role: flow.RoleAdmin, Groups: []string{"finance", "legal"}, about: "an admin, who also signs for finance"},
		{Name: "alice", Role: flow.RoleApprover, Groups: []string{"managers"}, about: "a manager, with requests to approve"},
		{Name: "bob", Role: flow.RoleApprover, about: "who has claimed expenses"},
	}
	var links, tokens [][]string
	for i := range logins {
		l := &logins[i]
		made, err := post[struct{ Secret string }](ctx, s.api, route(nil, "tokens"), l)
		if err != nil {
			return err
		}
		l.Token = made.value.Secret
		if l.Link, err = loginLink(ctx, &remote{base: s.api.base, token: l.Token}); err != nil {
			return err
		}
		links, tokens = append(links, []string{l.Name + ", " + l.about, l.Link}), append(tokens, []string{l.Name, l.Token})
	}
	s.say("Stride is running at %s, with sample runs that it will not keep. Ctrl-C stops it.", s.api.base)
	s.section("Open a link to log in. Each works once.", links...)
	s.section("To come back as someone, log in with their token, which ends with this demo.", tokens...)
	return emitValue(s.terminal, struct {
		URL    string      `json:"url"`
		Logins []demoLogin `json:"logins"`
	}{s.api.base, logins})
}

// sampleActions stand in for the firm's services, and take about as long as those might.
func sampleActions() (handlers []tasks.Handler) {
	type request struct {
		Postcode *string `json:"postcode"`
	}
	type receipt struct {
		Reference string `json:"reference"`
	}
	for name, millis := range map[string]int{
		"stock.reserve": 150, "stock.release": 100, "card.charge": 700, "card.refund": 400, "carrier.book": 1200, "documents.file": 300,
	} {
		service, _, _ := strings.Cut(name, ".")
		handlers = append(handlers, tasks.Define[json.RawMessage, receipt](name).Handle(func(ctx context.Context, with json.RawMessage) (receipt, error) {
			var asked request
			if json.Unmarshal(with, &asked) == nil && asked.Postcode != nil && *asked.Postcode == "" {
				return receipt{}, tasks.Permanent(errors.New("the carrier refused the parcel: its address has no postcode"))
			}
			redisx.Sleep(ctx, time.Duration(millis/2+rand.N(millis))*time.Millisecond)
			return receipt{fmt.Sprintf("%s-%06d", service, rand.N(1_000_000))}, ctx.Err()
		}))
	}
	return handlers
}
