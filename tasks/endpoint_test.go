package tasks_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/stride/stride/tasks"
)

func TestEndpointsFromEnv(t *testing.T) {
	got, err := tasks.EndpointsFromEnv([]string{
		"HOME=/home/a",
		"STRIDE_ENDPOINT_UNSET=",
		"STRIDE_ENDPOINT_FINANCE=https://finance.test/v1?a=b\r",
		"STRIDE_ENDPOINT_FINANCE_HEADERS=authorization: Bearer a:b\r\n\r\nX-Team:  pay\r\n",
		"STRIDE_ENDPOINT_My-Shop=http://shop.test",
		`STRIDE_ENDPOINT_MY_SHOP_HEADERS={"x-api-key": "k"}`,
	})
	want := map[string]tasks.Endpoint{
		"finance": {URL: "https://finance.test/v1?a=b", Headers: http.Header{"Authorization": {"Bearer a:b"}, "X-Team": {"pay"}}},
		"my_shop": {URL: "http://shop.test", Headers: http.Header{"X-Api-Key": {"k"}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestEndpointErrorsNameTheVariableAndNoSecret(t *testing.T) {
	for entry, want := range map[string]string{
		"STRIDE_ENDPOINT_A_HEADERS=Bearer hunter2":   "STRIDE_ENDPOINT_A_HEADERS: line 1",
		"STRIDE_ENDPOINT_A_HEADERS=Basic hunter2:x":  "STRIDE_ENDPOINT_A_HEADERS: line 1",
		`STRIDE_ENDPOINT_A_HEADERS={"a": hunter2}`:   "STRIDE_ENDPOINT_A_HEADERS: expected a JSON object",
		"STRIDE_ENDPOINT_B_HEADERS=X-Key: hunter2":   "but STRIDE_ENDPOINT_B is not",
		"STRIDE_ENDPOINT_a=http://u:hunter2@a.test/": "STRIDE_ENDPOINT_A is set twice",
	} {
		_, err := tasks.EndpointsFromEnv([]string{"STRIDE_ENDPOINT_A=http://a.test", entry})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestEndpointLimits(t *testing.T) {
	const untidy = " 50 / Sec\r"
	for text, rate := range map[string]float64{"50": 50, "50/s": 50, untidy: 50, "0.5": 0.5, "120/min": 2, "5/10s": 0.5, "3600/h": 1} {
		got, err := tasks.EndpointsFromEnv([]string{
			"STRIDE_ENDPOINT_A=http://a.test", "STRIDE_ENDPOINT_A_RATE=" + text, "STRIDE_ENDPOINT_A_CONCURRENCY=4",
			"STRIDE_ENDPOINT_EXCHANGE_RATE=http://fx.test",
		})
		if err != nil || len(got) != 2 || got["a"].Limit != (tasks.Limit{Rate: rate, Concurrency: 4}) || got["exchange_rate"].URL == "" {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, entry := range []string{
		"A_RATE=0", "A_RATE=-1", "A_RATE=NaN", "A_RATE=1e9", "A_RATE=fast", "A_RATE=5/", "A_RATE=5/0s", "A_RATE=1,5",
		"A_CONCURRENCY=0", "A_CONCURRENCY=1.5", "B_RATE=5",
	} {
		variable, _, _ := strings.Cut("STRIDE_ENDPOINT_"+entry, "=")
		_, err := tasks.EndpointsFromEnv([]string{"STRIDE_ENDPOINT_A=http://a.test", "STRIDE_ENDPOINT_" + entry})
		if err == nil || !strings.HasPrefix(err.Error(), variable) {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
