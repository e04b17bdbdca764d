package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheDoctorDoesNotAskToStartASchedulerThatAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"status": 503, "detail": "Redis has been emptied"}`, http.StatusServiceUnavailable)
	}))
	defer server.Close()
	findings, err := new(doctorCommand).examine(t.Context(), &remote{base: server.URL})
	must(t, err)
	if len(findings) != 1 || strings.Contains(findings[0].Fix, "start it") || !strings.Contains(findings[0].Fix, "restore") {
		t.Errorf("found %+v", findings)
	}
}
