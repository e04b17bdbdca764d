package saga

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// shop hands each request to the test, and answers it when the test says so.
type shop struct {
	*stridetest.Fleet
	t        *testing.T
	run      string
	requests chan request
	keys     map[string]bool
}

type request struct {
	line   string
	header http.Header
	answer chan<- int
}

func order(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Fleet: stridetest.New(t), t: t, requests: make(chan request), keys: map[string]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := make(chan int)
		s.requests <- request{fmt.Sprintf("%s %s %s", r.Method, r.URL.Path, body), r.Header, answer}
		w.WriteHeader(<-answer)
	}))
	t.Cleanup(server.Close)
	s.AddScheduler()
	s.AddWorker(worker.Config{Endpoints: map[string]tasks.Endpoint{"shop": {URL: server.URL}}})
	s.run = s.Begin(s.Define(string(stridetest.Must(os.ReadFile("saga.yaml"))(t))), flow.Values{"sku": "lamp", "amount": 40})
	s.expect(`POST /reservations {"order":"RUN","sku":"lamp"}`).answer <- http.StatusOK
	return s
}

func (s *shop) expect(line string) request {
	s.t.Helper()
	select {
	case r := <-s.requests:
		key := r.header.Get("Idempotency-Key")
		if r.line != strings.ReplaceAll(line, "RUN", s.run) || s.keys[key] {
			s.t.Errorf("got %s with key %s, want %s with a key of its own", r.line, key, line)
		}
		s.keys[key] = true
		return r
	case <-s.Context().Done():
		s.t.Fatalf("no %s came", line)
		panic("unreachable")
	}
}

const (
	charge  = `POST /charges {"order":"RUN","amount":40}`
	refund  = `POST /refunds {"order":"RUN"}`
	release = `DELETE /reservations/RUN `
)

// ship answers the charge and the shipment, and returns the callback's token.
func (s *shop) ship() string {
	s.expect(charge).answer <- http.StatusOK
	shipment := s.expect(`POST /shipments {"sku":"lamp"}`)
	shipment.answer <- http.StatusAccepted
	s.Until(s.run, "the run waits for the warehouse", func(run flow.Run) bool { return run.WaitingOn[0].Kind == flow.WaitCallback })
	return shipment.header.Get("Stride-Callback")
}

func (s *shop) finish(token string, how client.Finishing) {
	if err := s.Finish(s.Context(), token, how); err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) cancel() {
	if run := stridetest.Must(s.Cancel(s.Context(), s.run, client.Cancellation{}))(s.t); run.Status != flow.Compensating {
		s.t.Errorf("the run is %s", run.Status)
	}
}

func (s *shop) endsAs(status flow.Status, after ...string) flow.Run {
	for _, line := range after {
		s.expect(line).answer <- http.StatusOK
	}
	defer s.RequireTidy()
	return s.Require(s.run, status)
}

func TestAnOrderThatShipsUndoesNothing(t *testing.T) {
	s := order(t)
	s.finish(s.ship(), client.Finishing{Result: flow.Values{"tracking": "Z9"}})
	if run := s.endsAs(flow.Completed); string(run.Vars["tracking"]) != `"Z9"` {
		t.Errorf("got %s", run.Output)
	}
}

func TestAnOrderThatCannotShipIsUndoneInReverse(t *testing.T) {
	s := order(t)
	s.finish(s.ship(), client.Finishing{Error: "out of boxes"})
	s.endsAs(flow.Failed, refund, release)
}

func TestACancelInTheMiddleOfTheChargeRefundsIt(t *testing.T) {
	s := order(t)
	underWay := s.expect(charge)
	s.cancel()
	underWay.answer <- http.StatusOK
	s.endsAs(flow.Cancelled, refund, release)
}

func TestAChargeThatIsDeclinedAfterACancelIsNotRefunded(t *testing.T) {
	s := order(t)
	underWay := s.expect(charge)
	s.cancel()
	underWay.answer <- http.StatusPaymentRequired
	s.endsAs(flow.Cancelled, release)
}

func TestAChargeOfUnknownOutcomeIsRefunded(t *testing.T) {
	s := order(t)
	underWay := s.expect(charge)
	s.cancel()
	underWay.answer <- http.StatusGatewayTimeout
	s.endsAs(flow.Cancelled, refund, release)
}
