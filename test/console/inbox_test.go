//go:build browser

package console

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func row(title string) string { return fmt.Sprintf(`//li[@class="row"]/a[strong=%q]`, title) }

func TestBrowserDecidesInEveryWay(t *testing.T) {
	s := newSite(t)
	for i := range 21 {
		s.ask(fmt.Sprint("po-", i), "bob", fmt.Sprintf(`{"item": "Chair %d", "amount": 100}`, i))
	}
	p := s.logIn(alice)
	p.click(`//input[@aria-label="Select all"]`)
	p.click(`//input[@aria-label="Select Chair 20"]`)
	p.press("Approve 20")
	p.fill("Comment", "In budget")
	p.confirm()
	p.awaitText("Approved 20 requests")
	p.awaitNo(row("Chair 0"))
	for i := range 20 {
		id := s.awaitStatus(fmt.Sprint("po-", i), flow.Completed).ID
		if vote := s.History(id, flow.ApprovalDecided)[0]; vote.Actor != "alice" || vote.Comment != "In budget" {
			t.Errorf("%s was decided by %q with %q", id, vote.Actor, vote.Comment)
		}
	}
	s.Require("po-20", flow.Waiting)

	p.click(row("Chair 20"))
	p.press("Transfer")
	p.fill("To", "carl")
	p.confirm()
	p.awaitText("Nothing is waiting for you")

	p.press("Out of office")
	p.fill("Who decides for you", "erin")
	p.fill("Last day away", "12122099")
	p.confirm()
	p.awaitText("erin may decide for you")

	rejectReturnAndDelegate(t, s, p)
}

// rejectReturnAndDelegate goes on in alice's browser, since another takes seconds to start.
func rejectReturnAndDelegate(t *testing.T, s *site, p *page) {
	for id, item := range map[string]string{"rejected": "Yacht", "returned": "Desk", "delegated": "Lamp \u202e001"} {
		s.ask(id, "bob", fmt.Sprintf(`{"item": "%s", "amount": 100}`, item))
	}
	refresh := func() {
		p.press("Copied in")
		p.press("To decide")
	}
	act := func(title, verb, label, text string) {
		p.click(row(title))
		p.press(verb)
		p.fill(label, text)
		p.confirm()
		p.awaitNo(row(title))
	}

	refresh()
	act("Yacht", "Reject", "Comment", "Too dear")
	s.awaitStatus("rejected", flow.Rejected)
	if vote := s.History("rejected", flow.ApprovalDecided)[0]; vote.Actor != "alice" || vote.Comment != "Too dear" {
		t.Errorf("it was rejected by %q with %q", vote.Actor, vote.Comment)
	}

	act("Desk", "Return", "Comment", "Which one?")
	if wait := s.Require("returned", flow.Waiting).WaitingOn[0]; wait.Kind != flow.WaitResubmit || wait.Reason != "Which one?" {
		t.Errorf("the returned run waits on %+v", wait)
	}

	const lamp = "Lamp \ufffd001" // with the mark that it was given, this would read "Lamp 100"
	act(lamp, "Delegate", "To", "carl")
	s.decide(s.Require("delegated", flow.Waiting).WaitingOn[0].ID, flow.Reject, flow.Token{Name: "carl"}, flow.Decision{Comment: "Too dim"})
	refresh()
	p.click(row(lamp))
	p.awaitText("gave an opinion", "Too dim")
	if shown := evaluate[string](p, "document.querySelector('.detail').innerText"); strings.Contains(shown, "\u202e") {
		t.Errorf("the request can reorder its text: %q", shown)
	}
}

// The request goes from a form to a return, a resubmission and a vote with a form.
func TestBrowserKeepsTextAndNumbersExact(t *testing.T) {
	const markup, formula, order = `<img src=x onerror=alert(1)><b>Desk</b>`, `=1+1`, "9223372036854775807"
	s := newSite(t)
	p := s.logIn(bob)
	p.press("New request")
	p.fill("Workflow", "Purchase")
	p.fill("Item", markup)
	p.fill("Amount", "9,000")
	p.fill("Order", order)
	p.press("Submit")
	p.awaitText("Amount: write a number")
	p.fill("Amount", "9000.10")
	p.confirm()
	id := stridetest.Must(s.Runs(s.Context(), client.RunFilter{Starter: "bob"}))(t).Items[0].ID
	s.decide(s.Require(id, flow.Waiting).WaitingOn[0].ID, flow.Return, alice, flow.Decision{Comment: "<i>Too dear</i>"})

	p.awaitText("<i>Too dear</i>", markup, "9000.10", order)
	p.awaitNo(`//main//*[self::img or self::b or self::i]`)
	p.press("Edit and resubmit")
	p.fill("Amount", "6000.00")
	p.confirm()
	p.awaitText("Someone in managers", "Withdraw")
	run := s.Require(id, flow.Waiting)
	if got := fmt.Sprintf("%s %s", run.Vars["amount"], run.Vars["order"]); got != "6000.00 "+order {
		t.Fatalf("the amount and the order are %s", got)
	}
	s.decide(run.WaitingOn[0].ID, flow.Approve, alice, flow.Decision{Comment: formula})

	p = s.logIn(dana)
	p.click(row("Budget for " + markup))
	p.press("Approve")
	p.fill("Account", "0042")
	p.confirm()
	p.open("/runs/" + id)
	p.press("Variables")
	p.awaitText(markup, "6000.00", order)
	p.press("Audit trail")
	p.click(`//label[normalize-space()="Only what people did"]`)
	p.awaitText("<i>Too dear</i>", formula)
	p.awaitNo(`//main//*[self::img or self::b or self::i]`)
	if data := string(s.History(id, flow.ApprovalDecided)[2].Value); data != `{"account":"0042"}` {
		t.Errorf("the form gave %s", data)
	}

	export := evaluate[string](p, fmt.Sprintf("fetch(%s.href).then(r => r.text())", first(`//a[@download]`)))
	cells := slices.Concat(stridetest.Must(csv.NewReader(strings.NewReader(export)).ReadAll())(t)...)
	if slices.Contains(cells, formula) || !slices.Contains(cells, "'"+formula) {
		t.Errorf("the formula is not text in\n%s", export)
	}
}

func TestBrowserKeepsAnApproverOut(t *testing.T) {
	s := newSite(t)
	s.ask("own/1%2F 100%", "bob", `{"item": "Lamp", "amount": 20}`)
	s.ask("strangers", "erin", `{"item": "Severance", "amount": 90000}`)
	p := s.logIn(bob)
	p.awaitNo(`//nav/a[contains(., "Designer") or contains(., "Operations")]`)
	for _, route := range []string{"/designer", "/designer/purchase", "/operations"} {
		p.open(route)
		p.awaitText("You do not have access")
		p.open("/runs/strangers")
		p.awaitText("it is not yours to see")
	}
	p.open("/runs")
	p.await(`//tbody[count(tr)=1]`)
	p.click(`//a[.="own/1%2F 100%"]`)
	p.awaitNode("manager", "waiting")
	p.awaitNo(button("Cancel"))

	p.open("/inbox?box=mine")
	p.click(row("Purchase"))
	p.press("Withdraw")
	p.confirm()
	s.awaitStatus("own/1%2F 100%", flow.Cancelled)
	p.click(`//button[@aria-label="Log out"]`)
	p.do("logging out", chromedp.WaitVisible(chromedp.CSS("#token")))
}

func TestBrowserShowsPeopleOnlyTheirPart(t *testing.T) {
	s := newSite(t)
	s.Define(`{name: raise, start: look_up, nodes: {
	  look_up: {type: action, action: echo, set: {salary: S-83000}, next: ask},
	  ask: {type: approval, title: A raise, assignees: ["group:managers"], next: done},
	  done: {type: end, output: {letter: L-17}}}}`)
	stridetest.Must(s.Start(s.Context(), "raise", map[string]string{"why": "Ten years"}, client.WithID("r"), client.WithStarter("bob")))(t)
	s.Require("r", flow.Waiting)
	p := s.logIn(alice)
	p.click(row("A raise"))
	p.awaitText("Ten years")
	p.press("Approve")
	p.confirm()
	s.awaitStatus("r", flow.Completed)
	p.open("/runs/r")
	p.awaitNode("ask", "approved")
	p.press("Variables")
	p.awaitText("Ten years", "Only operators")
	p.awaitNo(`//main//*[contains(., "S-83000") or contains(., "L-17")]`)

	p = s.logIn(bob)
	p.open("/inbox?box=mine")
	p.click(row("Raise"))
	p.awaitText("Ten years", "L-17")
	p.awaitNo(`//main//*[contains(., "S-83000")]`)
}

func TestBrowserFollowsALoginInAnotherWindow(t *testing.T) {
	s := newSite(t)
	s.ask("po-1", "bob", `{"item": "Lamp", "amount": 20}`)
	p := s.logIn(alice)
	p.await(row("Lamp"))
	ctx, closeTab := chromedp.NewContext(p.ctx, chromedp.WithNewWindow(true))
	defer closeTab()
	other := &page{t, ctx}
	// The window lasts as long as the context of its first action.
	if err := chromedp.Do(ctx, chromedp.Navigate(s.url)); err != nil {
		t.Fatal(err)
	}
	other.click(`//button[@aria-label="Log out"]`)
	p.await(field("Access token"))
	_, secret, err := s.CreateToken(s.Context(), dana)
	other.do("logging in", chromedp.SendKeys(chromedp.CSS("#token"), stridetest.Must(secret, err)(t)+kb.Enter))
	p.awaitText("dana", "Nothing is waiting for you")
}
