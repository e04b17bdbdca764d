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
