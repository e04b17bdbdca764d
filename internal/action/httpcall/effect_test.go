package httpcall_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
)

func requireEffect(t *testing.T, got exec.Outcome, want flow.Effect) {
	t.Helper()
	if got.Failure == nil || got.Failure.Effect != want {
		t.Errorf("got %+v, want the effect %q", got.Failure, want)
	}
}

func TestAConflictWithAnEarlierAttemptIsRetried(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusConflict) })
	for _, c := range []exec.Call{{Attempt: 1}, {Attempt: 2}, {Attempt: 1, Uncertain: true}} {
		c.Action, c.Input = "http", json.RawMessage(`{"endpoint":"my_finance"}`)
		got, first := f.executor.Run(t.Context(), c), c.Attempt == 1 && !c.Uncertain
		if requireFailure(t, got, flow.FailureHTTP, first, "409"); !c.Uncertain {
			requireEffect(t, got, "")
		} else {
			requireEffect(t, got, flow.EffectUnknown)
		}
	}
}

func TestACrashOrALostReplyLeavesTheEffectUnknown(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.FormValue("status"))
		w.WriteHeader(status)
	})
	for status, want := range map[int]flow.Effect{
		500: flow.EffectUnknown, 502: flow.EffectUnknown, 504: flow.EffectUnknown, 520: flow.EffectUnknown, 524: flow.EffectUnknown,
		402: "", 429: "", 503: "",
	} {
		requireEffect(t, f.call(fmt.Sprintf(`"query":{"status":%d}`, status)), want)
	}
}

func TestOnlyACallThatGotNoConnectionHadNoEffect(t *testing.T) {
	f := newFinance(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	requireEffect(t, f.call(`"body":{}`), flow.EffectUnknown)
	f.server.Close()
	requireEffect(t, f.call(`"body":{}`), flow.EffectNone)
}

func TestASuccessWhoseBodyIsCutOffIsNoPlainFailure(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, `{"id":`)
	})
	requireFailure(t, f.call(`"body":{}`), flow.FailureResult, false, "status 200")
}

func TestAnUnknownEndpointIsLeftToAnotherWorker(t *testing.T) {
	got := newFinance(t, nil).run(`{"endpoint":"my-shop"}`)
	if !got.Unoffered || !strings.Contains(got.Reason, "set STRIDE_ENDPOINT_MY_SHOP") {
		t.Errorf("got %+v, %+v", got, got.Failure)
	}
}

func TestAMisspeltFieldIsTheDefinitionsFault(t *testing.T) {
	f := newFinance(t, nil)
	got := f.call(`"bdy":{}`)
	if requireFailure(t, got, flow.FailureInput, true, `field "bdy": unknown`); !got.Miswritten {
		t.Error("on_error could route it as if the service had refused")
	}
	if f.call(`"path":"/../x"`).Miswritten {
		t.Error("a bad value counts as a fault of the definition")
	}
}
