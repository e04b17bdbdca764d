package purchase_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stride/stride/examples/purchase"
)

func TestFinancePaysOnceForEachKey(t *testing.T) {
	const first = `{"id":"pay_1","amount":120.50,"idempotency_key":"a"}`
	const second = `{"id":"pay_2","amount":120.50,"idempotency_key":"b"}`
	handler := new(purchase.Finance).Handler()
	for _, call := range []struct {
		method, key, body string
		status            int
		want              string
	}{
		{"GET", "", "", 200, "[]"},
		{"POST", "a", `{"amount": 120.50}`, 200, first},
		{"POST", "a", `{"amount": 120.50}`, 200, first},
		{"POST", "a", `{"amount": 7}`, 422, "used to pay 120.50, not 7"},
		{"POST", "", `{"amount": 7}`, 400, "Idempotency-Key"},
		{"POST", "b", `{}`, 400, "amount"},
		{"POST", "b", `{"amount": 120.50}`, 200, second},
		{"GET", "", "", 200, "[" + first + "," + second + "]"},
	} {
		request := httptest.NewRequest(call.method, "/payments", strings.NewReader(call.body))
		request.Header = http.Header{"Idempotency-Key": {call.key}}
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		if reply.Code != call.status || !strings.Contains(reply.Body.String(), call.want) {
			t.Errorf("%+v: got %d %s", call, reply.Code, reply.Body)
		}
	}
}
