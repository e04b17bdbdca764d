//go:build browser

package console

import (
	"fmt"
	"testing"

	"github.com/stride/stride/flow"
)

func TestBrowserShowsARunLive(t *testing.T) {
	s := newSite(t)
	run := s.ask("po-1", "bob", `{"item": "Desk", "amount": 100}`)
	p := s.logIn(dana)
	p.open("/runs/po-1")
	p.awaitNode("manager", "waiting")
	p.press("Pause")
	s.awaitStatus("po-1", flow.Paused)

	s.decide(run.WaitingOn[0].ID, flow.Approve, alice, flow.Decision{})
	p.awaitNode("manager", "approved")
	p.await(node("pay") + `/*[not(@data-state="done")]`)
	p.press("Step")
	p.awaitNode("pay", "done")
	p.press("Resume")
	p.awaitNode("paid", "done")
	p.await(`//*[@role="status"][.="Completed"]`)
	p.await(node("review") + `/*[not(@data-state)]`)
	p.await(`//*[contains(@class, "taken")][@aria-label="Edge from manager to pay"]`)

	p.press("Fork")
	p.confirm()
	p.await(`//dd/a[.="po-1"]`)
	p.press("Cancel")
	p.confirm()
	p.await(`//*[@role="status"][.="Cancelled"]`)
}

func TestBrowserMendsIncidents(t *testing.T) {
	s := newSite(t)
	s.bankDown.Store(true)
	for i := range 5 {
		run := s.ask(fmt.Sprint("po-", i), "bob", `{"item": "Desk", "amount": 100}`)
		s.decide(run.WaitingOn[0].ID, flow.Approve, alice, flow.Decision{})
		s.awaitStatus(run.ID, flow.Blocked)
	}
	p := s.logIn(dana)
	p.open("/runs/po-0")
	p.awaitNode("pay", "blocked")
	p.press("Skip")
	p.fill("Result", "9007199254740993")
	p.confirm()
	if payment := string(s.awaitStatus("po-0", flow.Completed).Vars["payment"]); payment != "9007199254740993" {
		t.Errorf("the payment is %s", payment)
	}

	s.bankDown.Store(false)
	p.open("/runs/po-1")
	p.awaitText("the bank refused the connection")
	p.press("Retry")
	p.confirm()
	p.awaitNode("paid", "done")

	p.open("/operations")
	p.await(`//section[@aria-label="Throughput"]`)
	p.await(`//section[@aria-label="Workers and schedulers"]//td[.="Worker"]`)
	p.await(`//section[@aria-label="Where the time goes"]//strong[.="manager"]`)
	p.press("Retry all")
	p.click(`//dialog//button[@type="submit"]`)
	p.awaitText("Retried 3 of 3 runs")
	p.press("Close")
	p.awaitText("No run is blocked")
	for i := range 5 {
		s.awaitStatus(fmt.Sprint("po-", i), flow.Completed)
	}
}
